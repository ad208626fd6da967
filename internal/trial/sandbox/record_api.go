package sandbox

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"sort"
)

// recordJSON is the payload's members with the record's id and state, which win over the payload's own.
type recordJSON map[string]json.RawMessage

type recordListJSON struct {
	Data  []recordJSON `json:"data"`
	Links struct {
		Next nullable `json:"next"`
	} `json:"links"`
}

func (r *recordEntry) wire() recordJSON {
	wire := maps.Clone(r.Fields)
	wire["id"], wire["state"] = mustJSON(r.ID), mustJSON(r.State)
	return wire
}

func (p *Provider) createRecord(c call, collection Collection) (task, *apiError) {
	draft, refusal := draftRecord(collection, c.Body)
	if refusal != nil {
		return task{}, refusal
	}
	draft.State, draft.IdempotencyKey = c.plan.recordState, c.IdempotencyKey
	maps.Copy(draft.Fields, c.plan.fields)
	return task{
		// The strictest reading of the IETF draft: a repeat has the same bytes.
		fingerprint: string(c.Body),
		run: func() reply {
			record := p.addRecord(draft)
			return jsonReply(http.StatusCreated, record.wire()).changing(record.ID)
		},
	}, nil
}

func draftRecord(collection Collection, payload []byte) (Record, *apiError) {
	draft := Record{Collection: collection}
	if json.Unmarshal(payload, &draft.Fields) != nil || draft.Fields == nil {
		return Record{}, recordAPI.refusal(http.StatusBadRequest, "invalid_json", "the body must be a JSON object")
	}
	required := []string{"reference"}
	if collection == Jobs {
		required = append(required, "site_id")
	}
	for _, name := range required {
		if draft.Field(name) == "" {
			return Record{}, recordAPI.invalid(name, "required", name+" is required")
		}
	}
	return draft, nil
}

// getRecord also takes a reference for the id, and gives the newest record that has it.
func (p *Provider) getRecord(collection Collection, id string) reply {
	record := p.records[collection].byID[id]
	if named := p.records[collection].withReference(id); record == nil && len(named) > 0 {
		record = named[len(named)-1]
	}
	if record == nil || record.Deleted {
		return recordAPI.missing(collection.singular(), id).reply()
	}
	return jsonReply(http.StatusOK, record.wire())
}

func (p *Provider) deleteRecord(collection Collection, id string) reply {
	record := p.records[collection].byID[id]
	if record == nil || record.Deleted {
		return recordAPI.missing(collection.singular(), id).reply()
	}
	record.Deleted = true
	p.addRecordEvent("deleted", record)
	return reply{status: http.StatusNoContent, header: http.Header{}, changed: id}
}

// deleteByReference deletes every record that has the parameter reference.
func (p *Provider) deleteByReference(c call, collection Collection) reply {
	query, _ := url.ParseQuery(c.RawQuery)
	answer := recordAPI.missing(collection.singular(), query.Get("reference")).reply()
	for _, record := range p.records[collection].withReference(query.Get("reference")) {
		if !record.Deleted {
			answer = p.deleteRecord(collection, record.ID)
		}
	}
	return answer
}

// listRecords pages oldest first, by the parameters reference, limit and after.
func (p *Provider) listRecords(c call, collection Collection) (task, *apiError) {
	query, err := url.ParseQuery(c.RawQuery)
	if err != nil {
		return task{}, recordAPI.refusal(http.StatusBadRequest, "invalid_query", "the query is malformed")
	}
	limit, refusal := integerParam(query, "limit", 1, defaultPageSize)
	if refusal != nil {
		return task{}, recordAPI.invalid("limit", "invalid", "limit must be a positive integer")
	}
	ledger := p.records[collection]
	cursor := ledger.byID[query.Get("after")]
	if cursor == nil && query.Has("after") {
		return task{}, recordAPI.invalid("after", "invalid", "after must be the id of a "+collection.singular())
	}
	return task{run: func() reply {
		records := ledger.all
		if query.Has("reference") {
			records = ledger.withReference(query.Get("reference"))
		}
		if cursor != nil {
			records = records[sort.Search(len(records), func(i int) bool { return records[i].position > cursor.position }):]
		}
		page := p.recordPage(records, int(min(limit, maxPageSize)), c.address, query)
		if len(page.Data) == 0 && ledger.habits.NoContentForNone {
			return reply{status: http.StatusNoContent, header: http.Header{}}
		}
		return jsonReply(http.StatusOK, page)
	}}, nil
}

func (p *Provider) recordPage(records []*recordEntry, limit int, address string, query url.Values) recordListJSON {
	page := recordListJSON{Data: []recordJSON{}}
	var lastID string
	for _, record := range records {
		if record.Deleted || !p.listed(record.Created) {
			continue
		}
		if len(page.Data) == limit {
			query.Set("after", lastID)
			page.Links.Next = nullable(address + "?" + query.Encode())
			break
		}
		page.Data, lastID = append(page.Data, record.wire()), record.ID
	}
	return page
}
