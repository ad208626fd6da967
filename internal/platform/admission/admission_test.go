package admission

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// request is inside once it has a context, and refused once it has an error.
type request struct {
	ctx   context.Context //nolint:containedctx // It is what Enter returned.
	leave func()
	err   error
}

func knock(ctx context.Context, door *Door, bodyBytes int64) *request {
	r := &request{}
	go func() { r.ctx, r.leave, r.err = door.Enter(ctx, bodyBytes) }()
	synctest.Wait()
	return r
}

func knockMany(ctx context.Context, door *Door, count int) (requests []*request) {
	for range count {
		requests = append(requests, knock(ctx, door, 0))
	}
	return requests
}

func inside(requests []*request) (count int) {
	synctest.Wait()
	for _, r := range requests {
		if r.ctx != nil {
			count++
		}
	}
	return count
}

func TestTurnsGoInOrderToAFewAtATime(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		requests := knockMany(t.Context(), NewDoor(), turns+4)
		require.Equal(t, turns, inside(requests))

		requests[0].leave()
		require.Equal(t, turns+1, inside(requests[:turns+1]))

		comeBack, alsoBack := StepOut(requests[1].ctx), StepOut(requests[1].ctx)
		require.Equal(t, turns+2, inside(requests), "two reads at once pass on one turn")

		comeBack()
		alsoBack()
		requests[2].leave()
		require.Equal(t, turns+2, inside(requests), "the one that came back is first")

		time.Sleep(longestTurn)
		require.Equal(t, turns+4, inside(requests), "those that are stuck hold nobody up")
	})
}

func TestAFullDoorRefusesAtOnceAndThenHasRoomAgain(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		door := NewDoor()
		ctx, hangUp := context.WithCancel(t.Context())
		requests := knockMany(ctx, door, MostPresent)
		require.ErrorIs(t, knock(ctx, door, 0).err, ErrBusy)

		hangUp()
		require.Equal(t, turns, inside(requests))
		require.ErrorIs(t, requests[turns].err, context.Canceled)
		for _, r := range requests[:turns] {
			comeBack := StepOut(r.ctx)
			require.NoError(t, Calling(r.ctx, "stripe"))
			r.leave()
			comeBack()
		}
		require.Zero(t, door.present+door.working+door.callers+len(door.line)+len(door.callersOf))
	})
}

func TestLargeBodiesWaitForRoomAndSmallOnesPassThem(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		door := NewDoor()
		first, second, third := knock(t.Context(), door, largeBodies), knock(t.Context(), door, largeBodies), knock(t.Context(), door, largeBodies)
		require.Equal(t, 1, inside([]*request{first, second, third}))
		require.NotNil(t, knock(t.Context(), door, SmallBody).ctx)

		first.leave()
		require.Equal(t, 1, inside([]*request{second, third}))

		time.Sleep(patience)
		synctest.Wait()
		require.ErrorIs(t, third.err, ErrBusy)
	})
}

func TestSlowDestinationsLeaveRoomForOthers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		door := NewDoor()
		fill := func(destination string) (callers int) {
			for ; ; callers++ {
				r := knock(t.Context(), door, 0)
				if Calling(r.ctx, destination) != nil {
					r.leave()
					return callers
				}
				StepOut(r.ctx)
			}
		}
		require.Equal(t, []int{256, 128, 64, 0}, []int{fill("a"), fill("b"), fill("c"), fill("a")})
	})
}
