package group

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"recovery-inbox/models"
)

// mostRecalled bounds a recollection, since callers choose the names of workflows and owners.
const mostRecalled = 1000

// recollection is what was last read, as the next guess. Nothing is committed on its word alone.
type recollection[Key comparable, Value any] struct {
	mutex sync.Mutex
	known map[Key]Value
}

func (r *recollection[Key, Value]) recall(key Key, read func() (Value, error)) (value Value, err error) {
	r.mutex.Lock()
	value, known := r.known[key]
	r.mutex.Unlock()
	if known {
		return value, nil
	}
	if value, err = read(); err == nil {
		r.note(key, value)
	}
	return value, err
}

func (r *recollection[Key, Value]) note(key Key, value Value) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.known == nil || len(r.known) >= mostRecalled {
		r.known = map[Key]Value{}
	}
	r.known[key] = value
}

func (r *recollection[Key, Value]) forget(key Key) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.known, key)
}

// place is what operations must have in common to have the same stops, but for reports with their own keys.
type place struct{ destination, workflow string }

func (p place) read(t models.Tables, since time.Time, memory models.Memory) (models.Stops, error) {
	return t.Stops(models.Operation{Destination: p.destination, Workflow: p.workflow}, since, memory)
}

// compareStops reads those of each place once, and reports whether the database has all that the replica remembers.
func (c *Committer) compareStops(t models.Tables, members []*Guess, memory models.Memory) (whole bool, err error) {
	earliest := map[place]time.Time{}
	for _, member := range members {
		for _, assumed := range member.stops {
			if since, known := earliest[assumed.place]; !known || assumed.since.Before(since) {
				earliest[assumed.place] = assumed.since
			}
		}
	}
	found := map[place]models.Stops{}
	for at, since := range earliest {
		if found[at], err = at.read(t, since, memory); err != nil {
			return false, err
		}
		c.stops.note(at, found[at])
		whole = found[at].Loss == ""
	}
	for _, member := range members {
		for _, assumed := range member.stops {
			if !reflect.DeepEqual(assumed.stops, found[assumed.place].Since(assumed.since)) {
				member.result = ErrAlone
			}
		}
	}
	return whole, nil
}

func readUsers(t models.Tables, emails []string) (map[string]models.User, error) {
	users, err := t.Users(emails)
	byEmail := map[string]models.User{}
	for _, user := range users {
		byEmail[user.Email] = user
	}
	return byEmail, err
}

func (c *Committer) compareUsers(t models.Tables, members []*Guess) error {
	var emails []string
	for _, member := range members {
		emails = slices.AppendSeq(emails, maps.Keys(member.users))
	}
	slices.Sort(emails)
	emails = slices.Compact(emails)
	found, err := readUsers(t, emails)
	if err != nil {
		return err
	}
	for _, email := range emails {
		c.users.note(email, found[email])
	}
	for _, member := range members {
		for email, assumed := range member.users {
			if !reflect.DeepEqual(assumed, found[email]) {
				member.result = ErrAlone
			}
		}
	}
	return nil
}
