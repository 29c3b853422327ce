package sink

// Scan reads the next row into pointers to values of its columns' types, and
// reports whether there was one. Use it or All, not both.
func (r *Rows) Scan(into ...any) (bool, error) {
	if !r.rows.Next() {
		return false, r.rows.Err()
	}
	err := r.rows.Scan(into...)
	return err == nil, err
}
