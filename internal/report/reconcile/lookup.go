package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
)

// lookUp asks the provider about the rows that nothing read so far has paid.
func (w *work) lookUp(ctx context.Context) error {
	unpaid := RowsOf(w.db.WithContext(ctx), w.r.ID, RowFilter{Standing: StandsUnexplained}).Where("line > 0 AND reading = '{}'")
	rows, err := RowsAfter(unpaid, w.r.Bookmark.After, rowsPerChunk)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		w.enter(StageChecking)
		return w.save(ctx, &w.r)
	}
	for _, row := range rows {
		if row.Search, err = w.search(ctx, row); err != nil {
			return err
		}
		w.r.Bookmark.After = row.ID
		w.r.Bookmark.Done++
		if err := w.save(ctx, &w.r, func(tx *gorm.DB) error { return saveSearch(tx, row) }); err != nil || w.timeIsUp() {
			return err
		}
	}
	return nil
}

func (w *work) search(ctx context.Context, row ReconciliationRow) (RowSearch, error) {
	switch target := w.target(w.r); {
	case w.r.Swept && row.Payment != "":
		failed, err := w.listPayment(ctx, row.Account, row.Payment)
		return failed.asSearch(), err
	case row.OperationID != nil:
		return RowSearch{}, nil
	case target == nil:
		return tooLittle("The provider cannot be checked."), nil
	case w.r.Swept:
		return w.withoutPayment(ctx)
	default:
		return w.searchByReference(ctx, target, row)
	}
}

func (f failure) asSearch() RowSearch {
	switch {
	case f.answered:
		return RowSearch{Doubt: DoubtUnknownPayment, Why: "Its " + f.why + "."}
	case f.why != "":
		return RowSearch{Doubt: DoubtLookupFailed, Why: "The check failed: " + f.why + ". Nothing is known either way, so run it again."}
	}
	return RowSearch{}
}

func tooLittle(why string) RowSearch {
	return RowSearch{Doubt: DoubtNoLookup, Why: why}
}

func (w *work) withoutPayment(ctx context.Context) (RowSearch, error) {
	unread := RowsOf(w.db.WithContext(ctx), w.r.ID, RowFilter{Result: RowUnread}).Where("operation_id IS NULL")
	if failed, err := RowsAfter(unread, 0, 1); err != nil || len(failed) > 0 {
		return failure{why: "the row names no payment, and the period could not be listed"}.asSearch(), err
	}
	return tooLittle("Nothing made in the period carries its key, and the row names no payment to search further by."), nil
}

// draftOf returns what the row would be as an operation. Once its draft is erased, that is only its names.
func draftOf(row ReconciliationRow) (draft inbox.Submission, err error) {
	if row.Draft == nil {
		return inbox.Submission{Key: row.Name(), Account: row.Account, Payload: []byte(decide.NoPayload)}, nil
	}
	err = json.Unmarshal(row.Draft, &draft)
	return draft, err
}

func (w *work) searchByReference(ctx context.Context, target destination.Configured, row ReconciliationRow) (found RowSearch, err error) {
	draft, err := draftOf(row)
	if err != nil {
		return found, err
	}
	request := destination.Request{OperationKey: draft.Key, Payload: draft.Payload, Account: draft.Account, Reported: true}
	path := target.Layout().Reference
	guessed := path != "" && string(draft.Payload) == decide.NoPayload
	if guessed {
		if request.Payload, err = payloadWith(path, draft.Key); err != nil {
			return found, err
		}
		found = tooLittle(fmt.Sprintf("Nothing has its key as the %s, and the row has no payload to give another.", path))
	}
	asked, _ := target.Describe(request)
	if asked.Reference == "" {
		return tooLittle("The row's payload has no reference to search by."), nil
	}
	var listing destination.Listing
	failed, err := w.ask(ctx, draft.Account, func(ctx context.Context) (err error) {
		if listing, err = target.Lookup(ctx, request, nil); err != nil {
			return errors.New(mask.Quotation(err.Error(), request.Payload, target.Sensitive(), request.OperationKey))
		}
		return nil
	})
	if failed.why != "" || err != nil {
		return failed.asSearch(), err
	}
	effects := map[string]listedEffect{}
	keep := func(effect rules.Effect, index int) string {
		// Two rows that find one effect must call it the same.
		effect.ID = cmp.Or(effect.ID, "unnamed-"+basisOf(cmp.Or(effect.Print, fmt.Sprint(asked.Reference, index))))
		effects[effect.ID] = w.keptAs(destination.ListedEffect{Effect: effect}, "")
		return effect.ID
	}
	for index, effect := range listing.Own {
		if found.Own = append(found.Own, keep(effect, index)); !guessed && effect.Live() && len(effect.Differs) > 0 {
			found.Doubt, found.Why = DoubtNotAsListed, "It differs from the row in: "+strings.Join(effect.Differs, ", ")+"."
		}
	}
	for index, effect := range listing.Unmarked {
		found.Near = append(found.Near, keep(effect, -index-1))
	}
	return found, keepListedEffects(w.db.WithContext(ctx), slices.Collect(maps.Values(effects)))
}

func payloadWith(path, value string) ([]byte, error) {
	var payload any = value
	for _, step := range slices.Backward(strings.Split(path, ".")) {
		payload = map[string]any{step: payload}
	}
	return json.Marshal(payload)
}
