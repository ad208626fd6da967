package reconcile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func pick[T any](dice *rand.Rand, values ...T) T { return values[dice.IntN(len(values))] }

// messyBooks draws names, payments and amounts from so few that they collide in every way. All of it is of the period.
func messyBooks(dice *rand.Rand) *books {
	from := time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)
	b := &books{here: []string{"stripe"}, format: func(amount rules.Amount) string { return fmt.Sprint(amount) }}
	b.Reconciliation = Reconciliation{ListID: &uuid.UUID{}, Swept: true, Scope: Scope{From: from, To: from.AddDate(0, 1, 0)}}
	request := func() string { return pick(dice, "t-1", "t-2", "T-2", "t-3") }
	payment := func() string { return pick(dice, "ch_1", "ch_1", "ch_2") }
	amount := func() (*int64, string) {
		return new(pick[int64](dice, 3000, 3000, 4200)), pick(dice, "EUR", "EUR", "EUR", "JPY")
	}
	addEffect := func(effect listedEffect) {
		effect.ProviderID, effect.MadeAt = fmt.Sprint("re_", len(b.effects)), from
		effect.Status = pick(dice, rules.EffectApplied, rules.EffectApplied, rules.EffectApplied, rules.EffectPending, rules.EffectFailed)
		if effect.Amount == nil || dice.IntN(5) == 0 {
			effect.Amount, effect.Currency = amount()
		}
		b.effects = append(b.effects, &effect)
	}
	for index := range dice.IntN(4) {
		name := request()
		o := reconciledOperation{
			ID: uuid.UUID{byte(index + 1)}, Key: fmt.Sprint(name, ":", index), RequestID: pick(dice, name, ""), Destination: "stripe", Payment: payment(),
			ReceivedAt: from, State: pick(dice, rules.Resolved, rules.Resolved, rules.Resolved, rules.InReview, rules.Excluded, rules.Declined),
		}
		o.Amount, o.Currency = amount()
		for range pick(dice, 0, 1, 1, 1, 2) {
			addEffect(listedEffect{OperationID: &o.ID, Reference: o.Key, Payment: o.Payment, Amount: o.Amount, Currency: o.Currency})
		}
		b.operations = append(b.operations, &o)
	}
	for range dice.IntN(3) {
		addEffect(listedEffect{Reference: pick(dice, "", "", request()+":0"), Payment: payment()})
	}
	for index := range dice.IntN(5) {
		row := &ReconciliationRow{Line: index + 2, RequestID: request(), Payment: pick(dice, payment(), payment(), "")}
		row.Key, row.Reading.Doubt = pick(dice, "", row.RequestID+":0"), pick(dice, "", "", "", "", "", DoubtUnknownName)
		if dice.IntN(5) > 0 {
			row.Amount, row.Currency = amount()
		}
		b.rows = append(b.rows, row)
	}
	return b
}

// decideSomething does what a page offers for one row.
func decideSomething(dice *rand.Rand, b *books, row *ReconciliationRow) {
	d := models.ReconciliationDecision{
		ID: int64(len(b.decisions) + 1), Key: row.Key, RequestID: row.RequestID, Payment: row.Payment, Amount: row.Amount, Currency: row.Currency,
		Kind: models.Explanation, Target: explanationTarget(b.Reconciliation, row), Basis: row.Proof.Basis,
	}
	if len(row.Lookalikes) > 0 && row.Lookalikes[0].Obstacle == "" && dice.IntN(3) > 0 {
		d.Kind, d.Target, d.Basis = models.Confirmation, row.Lookalikes[0].ID, row.Lookalikes[0].Basis
	}
	b.decisions = append(b.decisions, d)
}

func TestTheMoneyAddsUpAndEachEffectIsCountedOnce(t *testing.T) {
	t.Parallel()
	met := map[string]int{}
	for seed := range uint64(5000) {
		dice := rand.New(rand.NewPCG(seed, 0))
		b := messyBooks(dice)
		for range 4 {
			findings, balance := b.draw()
			rows := slices.Concat(b.rows, findings)
			checkBalance(t, seed, b, rows, balance)
			for _, row := range rows {
				met[fmt.Sprint(row.Standing, " ", len(row.Proof.Decisions) > 0)]++
			}
			if len(rows) > 0 {
				decideSomething(dice, b, pick(dice, rows...))
			}
		}
	}
	for _, kind := range []string{"paid true", "paid false", "explained true", "explained false", "unexplained true", "open false", "not_counted false"} {
		require.Greater(t, met[kind], 100, kind)
	}
}

// checkBalance holds a result against the list and the provider's ledger, not against how it was drawn.
func checkBalance(t *testing.T, seed uint64, b *books, rows []*ReconciliationRow, balance Balance) {
	t.Helper()
	asked, paid, ledger, uses, closed := map[string]int64{}, map[string]int64{}, map[string]listedEffect{}, map[string]int{}, true
	for _, effect := range b.effects {
		if effect.Status == rules.EffectApplied {
			ledger[effect.ProviderID] = *effect
			paid[effect.Currency] += *effect.Amount
		}
	}
	for _, row := range rows {
		require.NotEmpty(t, row.Standing, seed)
		closed = closed && row.Standing != StandsUnexplained && row.Standing != StandsOpen
		if row.Line > 0 && row.Standing != StandsAside && row.Amount != nil {
			asked[row.Currency] += *row.Amount
		} else if row.Line > 0 {
			for _, implied := range row.Proof.Asked {
				asked[implied.Currency] += implied.Minor
			}
		}
		var own int64
		for id := range strings.FieldsSeq(row.ProviderID) {
			if uses[id]++; row.Standing == StandsPaid {
				require.Contains(t, []string{"", ledger[id].Payment}, row.Payment, seed)
				require.Contains(t, []string{"", ledger[id].Currency}, row.Currency, seed)
				own += *ledger[id].Amount
			}
		}
		if row.Standing == StandsPaid {
			require.Positive(t, own, seed)
			require.True(t, row.Amount == nil || *row.Amount == own, seed)
		}
	}
	for id := range ledger {
		require.Equal(t, 1, uses[id], "seed %d, %s", seed, id)
	}
	for _, total := range balance.Totals {
		require.Equal(t, total.Asked, total.Paid+total.Explained.Net()+total.Unexplained.Net(), seed)
		require.Equal(t, []int64{asked[total.Currency], paid[total.Currency]}, []int64{total.Asked, total.Paid}, seed)
		require.True(t, !closed || total.Unexplained == Gap{}, seed)
		delete(asked, total.Currency)
		delete(paid, total.Currency)
	}
	require.Empty(t, asked, seed)
	require.Empty(t, paid, seed)
}
