package destination

import "fmt"

const (
	// MostPages and MostListed are more than any payment has: a list that goes on is broken.
	MostPages  = 100
	MostListed = 10_000
	// mostHeld bounds the pages that effects were taken from, since an effect's text keeps its whole page in memory.
	mostHeld = 16 << 20
	// mostKeptOfPart is what each part of a listing keeps if the lookup failed. Every later check would store as much again.
	mostKeptOfPart = 1000
)

// ErrEndless is the failure of a list that still goes on after MostPages.
var ErrEndless = fmt.Errorf("the list has more than %d pages", MostPages)

// Tally bounds the memory of one lookup.
type Tally struct{ effects, held int }

// Count follows each page that was sorted into the listing. Its error ends the lookup.
func (t *Tally) Count(listing Listing, pageBytes int) error {
	if effects := len(listing.Own) + len(listing.Unmarked) + len(listing.Others) + len(listing.Failed); effects > t.effects {
		t.effects, t.held = effects, t.held+pageBytes
	}
	switch {
	case t.effects > MostListed:
		return fmt.Errorf("the list has more than %d items that may bear on this one", MostListed)
	case t.held > mostHeld:
		return fmt.Errorf("the items that may bear on this one fill more than %d MiB of the list", mostHeld>>20)
	}
	return nil
}

// Abridge is for a lookup that failed, and so proves nothing absent: it is as if the list had broken off sooner.
func (l *Listing) Abridge() {
	l.Own, l.Unmarked, l.Others, l.Failed = firstOf(l.Own), firstOf(l.Unmarked), firstOf(l.Others), firstOf(l.Failed)
}

func firstOf[T any](items []T) []T { return items[:min(len(items), mostKeptOfPart)] }
