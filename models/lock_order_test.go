package models

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnEffectIsLockedAfterItsKeyAndPayment(t *testing.T) {
	for number := range 20 {
		effect, key := Effect{Destination: "stripe", ProviderID: fmt.Sprint("re_", number)}.LockName(), fmt.Sprint("key-", number)

		require.Equal(t, fmt.Sprintf("{%d,%d}", LockID(key), LockID(effect)), lockIDs([]string{effect, key}))
	}
}
