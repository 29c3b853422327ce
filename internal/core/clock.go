package core

// orderBits is the room that each position has among the orders.
const orderBits = 16

// clock is how far an engine has come in the log.
type clock struct {
	position uint64 // of the record at hand
	now      int64  // the running maximum of the records' times
	order    uint64 // the last that was given out
}

// nextOrder numbers what patterns see. It follows the position, so that an
// engine that starts later in the log numbers events alike.
func (c *clock) nextOrder() uint64 {
	c.order = max(c.order+1, c.firstOrder())
	return c.order
}

// firstOrder is the lowest that the record at hand can have.
func (c *clock) firstOrder() uint64 { return c.position << orderBits }

// moveTo moves the clock forward, and drops the state that has expired by then.
func (c *common) moveTo(now int64) {
	c.clock.now = max(c.clock.now, now)
	c.roster.space.Expire(c.clock.now)
}
