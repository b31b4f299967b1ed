package gboost

import "sync"

// resource counts the calls that use a C object, and frees it once it is closed and unused.
// It never waits for a call, so a callback cannot deadlock on it.
type resource struct {
	mu    sync.Mutex
	users int
	open  bool
	free  func()
}

// use runs a call that only reads the object.
func (r *resource) use(name string, f func() error) error {
	r.mu.Lock()
	if !r.open {
		r.mu.Unlock()
		return closed(name)
	}
	r.users++
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.users--
		r.freeIfDone()
	}()
	return f()
}

// change runs a call that needs the object to itself.
func (r *resource) change(name string, f func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !r.open:
		return closed(name)
	case r.users > 0:
		return failure(ErrInUse, "the %s cannot change while a call is using it", name)
	}
	return f()
}

func (r *resource) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = false
	r.freeIfDone()
}

func (r *resource) freeIfDone() {
	if !r.open && r.users == 0 && r.free != nil {
		r.free()
		r.free = nil
	}
}

func closed(name string) error { return failure(ErrClosed, "the %s is closed", name) }
