package destinationtest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

// caughtUp is how long after an effect the slowest provider's list has reached the end of the hour that follows it.
const caughtUp = 5 * time.Hour

func ability[Ability any](tr Trial) Ability {
	able, ok := tr.Configured.(Ability)
	require.True(tr.t, ok)
	return able
}

func aWrittenPayloadAsksForThatPaymentAndAmount(t *testing.T, tr Trial) {
	request := tr.request("op")
	var err error
	request.Payload, err = ability[destination.PayloadWriter](tr).WritePayload(tr.Charge.ID, rules.Amount{Minor: 45, Currency: "EUR"})
	require.NoError(t, err)

	description, err := tr.Describe(request)

	require.NoError(t, err)
	require.NotNil(t, description.Amount)
	assert.Equal(t, tr.Charge.ID, description.Payment)
	assert.EqualValues(t, 45, description.Amount.Minor)
	made := tr.Try(request).Effect
	require.NotNil(t, made)
	assert.Empty(t, made.Differs)
	assert.EqualValues(t, 45, tr.Provider.RefundsOf(tr.Charge.ID)[0].Amount)
}

func aPaymentIsReadWithoutAWrite(t *testing.T, tr Trial) {
	payment, err := ability[destination.PaymentReader](tr).ReadPayment(t.Context(), tr.request("op"))

	require.NoError(t, err)
	assert.Contains(t, payment.IDs, tr.Charge.ID)
	assert.Equal(t, "EUR", payment.Currency)
	assert.Empty(t, tr.Provider.Writes())
}

func aPaymentShowsWhatWasCapturedAndWhatIsLeft(t *testing.T, tr Trial) {
	read := func(charge sandbox.Charge) destination.Funds {
		payment, err := ability[destination.PaymentReader](tr).ReadPayment(t.Context(), destination.Request{Payload: ability[destination.Refunder](tr).Naming(charge.ID)})
		require.NoError(t, err)
		require.NotNil(t, payment.Funds)
		return *payment.Funds
	}
	charge := tr.Provider.AddCharge(sandbox.Charge{Amount: 8000, Uncaptured: 2000})
	assert.Equal(t, destination.Funds{Paid: 8000, Left: 8000}, read(charge))

	_, err := tr.Provider.RefundByHand(charge.ID, 8000)
	require.NoError(t, err)
	assert.Equal(t, destination.Funds{Paid: 8000}, read(charge))

	disputed := read(tr.Provider.AddCharge(sandbox.Charge{Amount: 700, Currency: "JPY", Disputed: true}))
	assert.EqualValues(t, 700, disputed.Paid)
	assert.Equal(t, !tr.kind.HidesDisputes, disputed.Disputed)
}

func aPastedPaymentCanBeRefunded(t *testing.T, tr Trial) {
	refunder, request := ability[destination.Refunder](tr), tr.request("op")
	texts := []string{" " + tr.Charge.ID + "\n"}
	if linker, links := tr.Configured.(destination.PaymentLinker); links {
		texts = append(texts, "<"+linker.PaymentURL("", tr.Charge.ID)+">")
	}
	for _, text := range texts {
		named, recognised := refunder.Recognise(destination.ReadPasted(text))
		assert.True(t, recognised, text)
		assert.Equal(t, tr.Charge.ID, named.Payment)
	}
	for _, text := range []string{"", "re_1", "two words", "../refunds", "https://elsewhere.example/payments/" + tr.Charge.ID} {
		_, recognised := refunder.Recognise(destination.ReadPasted(text))
		assert.False(t, recognised, text)
	}
	request.Payload = refunder.Naming(tr.Charge.ID)
	tr.Try(request)
	require.Empty(t, tr.Provider.Writes(), "a payload that only names the payment could be taken for a full refund")

	var err error
	request.Payload, err = refunder.WriteRefund(t.Context(), tr.Charge.ID, rules.Amount{Minor: 45, Currency: "EUR"})

	require.NoError(t, err)
	require.NotNil(t, tr.Try(request).Effect)
	assert.EqualValues(t, 45, tr.Provider.RefundsOf(tr.Charge.ID)[0].Amount)
}

func hourAround(moment time.Time) destination.EffectQuery {
	return destination.EffectQuery{From: moment.Add(-time.Hour), To: moment.Add(time.Hour)}
}

func (tr Trial) listAll(query destination.EffectQuery) (all []destination.ListedEffect, pages int, err error) {
	for more := true; more && err == nil; more = query.After != "" {
		var page []destination.ListedEffect
		page, query.After, err = ability[destination.EffectLister](tr).ListEffects(tr.t.Context(), query)
		all, pages = append(all, page...), pages+1
	}
	return all, pages, err
}

func aPeriodListsItsEffectsWithTheirKeys(t *testing.T, tr Trial) {
	request, sentAt := tr.request("op"), tr.now()
	tr.Try(request)
	tr.skip(caughtUp)
	assert.Equal(t, destination.UsualWatch, tr.Contract().Watch, "a kind that can list a period promises to be watched")

	for _, query := range []destination.EffectQuery{hourAround(sentAt), {Payment: tr.Charge.ID}} {
		effects, pages, err := tr.listAll(query)

		require.NoError(t, err)
		require.Len(t, effects, 1)
		assert.Equal(t, 1, pages)
		found := effects[0]
		assert.Equal(t, []any{tr.effects()[0], request.OperationKey, tr.Charge.ID, rules.EffectApplied, &rules.Amount{Minor: 30, Currency: "EUR"}},
			[]any{found.ID, found.Reference, found.Payment, found.Status, found.Amount})
		assert.WithinRange(t, found.CreatedAt, sentAt.Truncate(time.Second), sentAt.Add(time.Hour))
	}
	for _, elsewhen := range []time.Duration{-2 * time.Hour, 2 * time.Hour} {
		effects, _, err := tr.listAll(hourAround(sentAt.Add(elsewhen)))
		require.NoError(t, err)
		assert.Empty(t, effects)
	}
}

func aPeriodIsListedToItsLastPage(t *testing.T, tr Trial) {
	period := hourAround(tr.now())
	// More payments, and more refunds, than any provider puts on a page.
	for range 30 {
		charge := tr.Provider.AddCharge(sandbox.Charge{})
		for range 17 {
			_, err := tr.Provider.RefundByHand(charge.ID, 1)
			require.NoError(t, err)
		}
	}
	tr.skip(caughtUp)

	effects, pages, err := tr.listAll(period)

	require.NoError(t, err)
	assert.Greater(t, pages, 1)
	var ids []string
	for _, effect := range effects {
		ids = append(ids, effect.ID)
	}
	assert.ElementsMatch(t, tr.effects(), ids)
}

func aListThatLagsIsNeverTakenForWhole(t *testing.T, tr Trial) {
	tr.Try(tr.request("op"))
	for _, since := range []time.Duration{time.Hour, 24 * time.Hour} {
		now := tr.now().Add(time.Second)

		effects, _, err := tr.listAll(destination.EffectQuery{From: now.Add(-since), To: now, WholeUntil: now})

		assert.True(t, err != nil || len(effects) == 1, since)
	}
}
