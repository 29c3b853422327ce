package creds

import (
	"cmp"
	"slices"
)

// Role is what an operator may do. Each may do all that the one before may.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"   // reads, and tries drafts
	Approver Role = "approver" // answers asks, terminates and releases, and proposes
	Admin    Role = "admin"    // changes what is in force, and erases
)

var roles = []Role{Viewer, Approver, Admin}

// Includes reports whether the role may do what another may. One that is unknown may do nothing.
func (r Role) Includes(other Role) bool { return slices.Index(roles, r) >= slices.Index(roles, other) }

// OperatorRole is the role of an operator's credential. One that names none is an admin's.
func (c Credential) OperatorRole() Role { return cmp.Or(Role(c.Role), Admin) }
