package sandbox_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/trial/sandbox"
)

const job = `{"reference":"order-7","site_id":"site-1","meter":12345678901234567890}`

func TestAJobIsEchoedReadAndDeleted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)

	created := f.post("/v1/jobs", "key", job)

	id := f.Jobs()[0].ID
	require.Equal(t, http.StatusCreated, created.status)
	require.JSONEq(t, `{"id":"`+id+`","state":"scheduled",`+job[1:], created.body)
	require.Contains(t, created.body, "12345678901234567890", "numbers stay exact")

	require.NoError(t, f.SetRecordState(id, sandbox.RecordDone))
	require.Contains(t, f.get("/v1/jobs/"+id).body, `"state":"done"`)

	require.Equal(t, http.StatusNoContent, f.send(http.MethodDelete, "/v1/jobs/"+id, "", "").status)
	require.Equal(t, http.StatusNotFound, f.send(http.MethodDelete, "/v1/jobs/"+id, "", "").status)
	require.Equal(t, http.StatusNotFound, f.get("/v1/jobs/"+id).status)
	require.JSONEq(t, `{"data":[],"links":{"next":null}}`, f.get("/v1/jobs?reference=order-7").body)
	require.True(t, f.Jobs()[0].Deleted)
}

func TestOnlyJobsNeedASite(t *testing.T) {
	t.Parallel()
	f := newFixture(t)

	refused := f.post("/v1/jobs", "key", `{"reference":"order-7","site_id":null}`)

	require.Equal(t, http.StatusUnprocessableEntity, refused.status)
	require.Contains(t, refused.body, "site_id is required")
	require.Equal(t, http.StatusBadRequest, f.post("/v1/jobs", "key", "null").status)
	require.Empty(t, f.Jobs())
	for _, collection := range []sandbox.Collection{sandbox.Contacts, sandbox.Tasks, sandbox.Emails, sandbox.Tags} {
		require.Contains(t, f.post("/v1/"+string(collection), "key", `{}`).body, "reference is required")
		require.Equal(t, http.StatusCreated, f.post("/v1/"+string(collection), "key", `{"reference":7}`).status)
		require.Equal(t, "7", f.Records(collection)[0].Reference)
	}
}

func TestJobKeysFollowTheIETFDraftForAnHour(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	hang := f.HangNextRequest()
	first := make(chan response, 1)
	go func() { first <- f.post("/v1/jobs", "key", job) }()
	<-hang.Arrived()

	require.Equal(t, http.StatusConflict, f.post("/v1/jobs", "key", job).status)
	hang.Release()
	require.Equal(t, (<-first).body, f.post("/v1/jobs", "key", job).body)
	require.Equal(t, http.StatusUnprocessableEntity, f.post("/v1/jobs", "key", `{"reference":"a","site_id":"b"}`).status)
	require.Len(t, f.Jobs(), 1)

	f.advance(time.Hour)
	f.post("/v1/jobs", "key", job)
	require.Len(t, f.Jobs(), 2)
}

func TestJobsArePagedByLinks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var made, listed []string
	for range 20 {
		record, err := f.RecordByHand(sandbox.Jobs, job)
		require.NoError(t, err)
		made = append(made, record.ID)
		_, err = f.RecordByHand(sandbox.Jobs, `{"reference":"other","site_id":"site-1"}`)
		require.NoError(t, err)
	}

	for next := f.url + "/v1/jobs?reference=order-7"; next != ""; {
		var page struct {
			Data []struct {
				ID string `json:"id"`
			} `json:"data"`
			Links map[string]string `json:"links"`
		}
		require.NoError(t, json.Unmarshal([]byte(f.get(strings.TrimPrefix(next, f.url)).body), &page))
		for _, item := range page.Data {
			listed = append(listed, item.ID)
		}
		next = page.Links["next"]
	}

	require.Equal(t, made, listed)
	require.Len(t, f.Lookups(), 2)
}

func TestFaultsShapeRecordsToo(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.FailNext(sandbox.Invalid("no"), sandbox.FailedEffect(""),
		sandbox.StayPending().And(sandbox.WrongField("site_id", "site-2")).And(sandbox.DropReply()))

	require.Equal(t, http.StatusUnprocessableEntity, f.post("/v1/jobs", "a", job).status)
	require.Contains(t, f.post("/v1/jobs", "b", job).body, `"state":"rejected"`)
	require.Zero(t, f.post("/v1/jobs", "c", job).status)
	require.Equal(t, sandbox.RecordQueued, f.Jobs()[1].State)
	require.Equal(t, "site-2", f.Jobs()[1].Field("site_id"))
}
