package operation

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/money"
)

func TestACallReadsWellWithAndWithoutItsCurrency(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "the €30.00 refund", callOf(money.Format(3000, "EUR", 2), "refund"))
	assert.Equal(t, "the refund (3000 in the currency's smallest unit)", callOf(money.Format(3000, "", 2), "refund"))
	assert.Equal(t, "the job", callOf("", "job"))
}
