package outage

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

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
