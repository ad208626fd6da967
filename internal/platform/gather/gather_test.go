package gather

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestThoseWhoWaitAreServedTogetherUnlessTheyLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var groups [][]int
		proceed := make(chan struct{})
		line := &Line[int]{Most: 3, Crowd: 10, Timeout: time.Minute, Serve: func(_ context.Context, items []int) {
			groups = append(groups, items)
			<-proceed
		}}
		ctx, leave := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		results := make([]error, 6)
		for item := range results {
			own := t.Context()
			if item == 0 || item == 2 {
				own = ctx
			}
			callers.Go(func() { results[item] = line.Join(own, item) })
			synctest.Wait()
		}

		leave()
		synctest.Wait()
		close(proceed)
		callers.Wait()

		assert.Equal(t, [][]int{{0}, {1, 3, 4}, {5}}, groups)
		assert.Equal(t, []error{nil, nil, context.Canceled, nil, nil, nil}, results, "one that is being served stays for its result")
	})
}

func TestACrowdDoesNotWaitForTheGroupUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		groups, proceed := make(chan []int, 3), make(chan struct{})
		line := &Line[int]{Most: 10, Crowd: 2, Timeout: time.Minute, Serve: func(_ context.Context, items []int) {
			groups <- items
			<-proceed
		}}
		var callers sync.WaitGroup
		for item := range 6 {
			callers.Go(func() { assert.NoError(t, line.Join(t.Context(), item)) })
			synctest.Wait()
		}

		assert.Equal(t, 3, line.Waiting(), "no third group is served at once")
		close(proceed)
		callers.Wait()
		assert.Equal(t, [][]int{{0}, {1, 2}, {3, 4, 5}}, [][]int{<-groups, <-groups, <-groups})
	})
}
