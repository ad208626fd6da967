package crashtest_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// judge excuses no duplicate, not even one that the design's assumption about freezes would.
func (c *cluster) judge() {
	t, kept, ledger := c.t, c.readOperations(), c.provider.ledger()
	assert.Len(t, c.workflows.told, *operations)
	assert.Len(t, kept, *operations)
	endings := map[string]int{}
	for key, answers := range c.workflows.told {
		operation, effects := kept[key], ledger[key]
		if len(effects) > 1 {
			t.Errorf("duplicated: %s\n%s", operation, c.timeline(key))
		}
		for _, answer := range answers {
			assert.Equal(t, answer.Get("id").Str, operation.Get("id").Str, "acknowledged and lost: %s", answer)
			if answer.Get("outcome").Str == "applied" {
				assert.Equal(t, []string{answer.Get("provider_id").Str}, effects, "a false answer: %s", answer)
				assert.Equal(t, "applied", operation.Get("outcome").Str, "forgotten: %s", answer)
			}
		}
		destination, ending := operation.Get("destination").Str, operation.Get("state").Str+", "+operation.Get("outcome").Str
		if ending == "resolved, applied" {
			assert.Equal(t, []string{operation.Get("provider_id").Str}, effects, "a false outcome: %s", operation)
		} else if destination != unprotected || ending != "in_review, unknown" {
			t.Errorf("not recovered: %s\n%s", operation, c.timeline(key))
		}
		endings[destination+": "+ending]++
	}
	assert.Equal(t, c.database.count("SELECT count(*) FROM operations WHERE closed_at IS NULL"),
		c.database.count("SELECT coalesce(sum(delta), 0)::bigint FROM open_counts"), "the queue's counts have drifted")
	// The log also has the failures whose caller had left.
	for _, replica := range c.replicas {
		log := replica.logged()
		for _, id := range gjson.Get(log, "..#(status==500)#.id").Array() {
			t.Errorf("a request ended in 500: %s", gjson.Get(log, "..#(id=="+id.Raw+")#.error"))
		}
	}

	c.logf("%d operations, %d repeated requests, %d writes at the provider, %d attempts cut off",
		len(kept), c.workflows.repeats.Load(), len(c.provider.Writes()), c.attemptsCutOff())
	for _, ending := range slices.Sorted(maps.Keys(endings)) {
		t.Logf("%6d %s", endings[ending], ending)
	}
}

func (c *cluster) attemptsCutOff() int {
	return c.database.count("SELECT count(*) FROM events WHERE fact -> 'lapsed' IS NOT NULL")
}

// timeline sets the inbox's history beside the provider's, which shows whether a write came after its deadline.
func (c *cluster) timeline(key string) string {
	lines := strings.Split(scan[string](c.database, `
		SELECT string_agg(to_char(at AT TIME ZONE 'UTC', 'HH24:MI:SS.MS') || ' inbox: ' || concat_ws(' ', sentence -> 'codes', fact), E'\n' ORDER BY events.seq)
		FROM events JOIN operations ON operations.id = operation_id WHERE key = $1`, key), "\n")
	names := regexp.MustCompile(`\b` + key + `\b`)
	for _, request := range c.provider.Requests() {
		if names.MatchString(request.RawQuery) || names.Match(request.Body) {
			lines = append(lines, fmt.Sprint(request.Time.UTC().Format("15:04:05.000"), " provider: ", request.Method, " ", request.Fault))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// readOperations asks the API, as a workflow would.
func (c *cluster) readOperations() map[string]gjson.Result {
	kept, query := map[string]gjson.Result{}, url.Values{"limit": {"100"}}
	for {
		status, page := c.workflows.call(patience, http.MethodGet, operationsPath+"?"+query.Encode(), "", "")
		require.Equal(c.t, http.StatusOK, status, page.Raw)
		for _, operation := range page.Get("items").Array() {
			kept[operation.Get("key").Str] = operation
		}
		if page.Get("next").Str == "" {
			return kept
		}
		query.Set("cursor", page.Get("next").Str)
	}
}
