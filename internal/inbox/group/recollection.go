package group

import (
	"maps"
	"sync"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// mostRecalled bounds a recollection, since callers choose the names of workflows and owners.
const mostRecalled = 1000

// recollection is what was last read of something that seldom changes, as the next guess.
type recollection[Key comparable, Value any] struct {
	mutex sync.Mutex
	known map[Key]recalled[Value]
}

type recalled[Value any] struct {
	value Value
	// unchanged holds for as long as a read would give the same value.
	unchanged assumption
}

// recall reads what it does not know together with its stamp, which is given as an assumption without a value.
func (r *recollection[Key, Value]) recall(db *gorm.DB, key Key, stamp assumption, read func(models.Tables) (Value, error)) (recalled[Value], error) {
	r.mutex.Lock()
	found, known := r.known[key]
	r.mutex.Unlock()
	if known {
		return found, nil
	}
	found.unchanged = stamp
	err := db.Transaction(func(tx *gorm.DB) (err error) {
		if found.value, err = read(models.Tables{DB: tx}); err != nil {
			return err
		}
		return tx.Raw("SELECT "+stamps[stamp.Kind]+" FROM (SELECT ?::text AS within) a", stamp.Within).Row().Scan(&found.unchanged.Value)
	}, models.OneSnapshot)
	if err != nil {
		return found, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.known == nil || len(r.known) >= mostRecalled {
		r.known = map[Key]recalled[Value]{}
	}
	r.known[key] = found
	return found, nil
}

// forget drops whatever rests on the assumption.
func (r *recollection[Key, Value]) forget(doubted assumption) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	maps.DeleteFunc(r.known, func(_ Key, known recalled[Value]) bool { return known.unchanged == doubted })
}
