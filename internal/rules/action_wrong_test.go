package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

func TestAnApologyIsATaskWhereverItIsAndAKeyMakesNone(t *testing.T) {
	t.Parallel()
	apology, namesake := refund(), refund()
	apology.Apology, apology.contract = true, rules.Contract{}
	namesake.Key = rules.CompensationPrefix + "op_1:cancel:" + rules.ApologyName + ":1"

	assert.Equal(t, rules.TaskIsOpen, apology.as(support).Actions[rules.ActionComplete].Reason)
	assert.Equal(t, rules.NoOpenTask, namesake.as(support).Actions[rules.ActionComplete].Reason)
}
