package postgres_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres"
)

func TestNoPurposeUsesUpAnothersConnections(t *testing.T) {
	t.Parallel()
	for size, shares := range map[string][4]int{"20": {14, 4, 1, 1}, "5": {3, 1, 0, 1}, "4": {2, 0, 1, 1}, "3": {2, 0, 1, 0}} {
		database := openWith(t, map[string]string{"pool_max_conns": size})
		// The second round shows that the first gave everything back, also after a refusal.
		for range 2 {
			var held []*sql.Conn
			for purpose, share := range shares {
				ctx := postgres.For(t.Context(), postgres.Purpose(purpose))
				for range share {
					conn, err := database.SQL.Conn(ctx)
					require.NoError(t, err, "purpose %d of %s", purpose, size)
					held = append(held, conn)
				}
				if share > 0 {
					brief, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
					require.ErrorIs(t, database.SQL.PingContext(brief), context.DeadlineExceeded, "purpose %d of %s", purpose, size)
					cancel()
				}
			}
			for _, conn := range held {
				require.NoError(t, conn.Close())
			}
		}
	}
}
