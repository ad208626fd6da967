package jobs

import "time"

// Backoff is the gap after that many earlier ones: the first, doubled each time, up to the longest.
func Backoff(first, longest time.Duration, earlier int) time.Duration {
	for ; earlier > 0 && first < longest; earlier-- {
		first *= 2
	}
	return min(first, longest)
}
