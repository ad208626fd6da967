package views

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
)

func TestACallReadsWellWithAndWithoutItsCurrency(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "the €30.00 refund", callOf(money.Format(3000, "EUR", 2), "refund"))
	assert.Equal(t, "the refund (3000 in the currency's smallest unit)", callOf(money.Format(3000, "", 2), "refund"))
	assert.Equal(t, "the job", callOf("", "job"))
}

func TestTheContractSaysWhatComesBeforeASend(t *testing.T) {
	t.Parallel()
	skips := rules.Lookup{Available: true, SkipsFirst: true}
	for want, contract := range map[string]rules.Contract{
		"cannot be checked":      {},
		"the first too":          {Lookup: rules.Lookup{Available: true}},
		"goes out unchecked":     {Lookup: skips, ReadsPayments: true},
		"confirms the payment’s": {Lookup: skips, ReadsPayments: true, ApprovalAbove: map[string]int64{"EUR": 1}},
		"Any other operation":    {HoldsTwins: true},
	} {
		assert.Contains(t, beforeSendText(contract), want)
	}
}
