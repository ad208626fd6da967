package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

var filters = []string{
	"tab=mine", "tab=unowned", "tab=open", "tab=waiting", "tab=closed", "sort=oldest", "state=awaiting_repair", "state=resolved",
	"outcome=unknown", "provider=mail", "workflow=renewals", "owner=1",
}

// The pages besides the filters.
const (
	firstPage    = "The queue's first page"
	lastPage     = "The last page"
	byIdentifier = "A search by identifier"
	byText       = "A search by text"
	byCommonWord = "A search by a word that all share"
	longPage     = "An operation with 1,000 events"
)

type timings map[string]time.Duration

func (b *bench) measurePages(ctx context.Context, inbox *inbox) error {
	operations := b.operations
	operationPage, err := inbox.makeOriginals(ctx)
	if err != nil {
		return err
	}
	seen := b.provider.seen()
	small, err := inbox.growAndTime(ctx, 1, operations/10, operationPage)
	if err != nil {
		return err
	}
	large, err := inbox.growAndTime(ctx, operations/10+1, operations, operationPage)
	if err != nil {
		return err
	}
	if err := b.profileFirstPage(ctx, inbox); err != nil {
		return err
	}
	count, err := p95(func() error {
		_, err := inbox.database.Exec(ctx, "SELECT state, count(*) FROM operations GROUP BY state")
		return err
	})
	if err != nil {
		return err
	}
	riverUI, err := b.timeRiverUI(ctx, operations)
	if err != nil {
		return err
	}
	b.comparePages(small, large, riverUI, count)
	size, err := inbox.firstLoad(ctx)
	b.results.atMost("First page load, compressed", kilobytes(float64(size)/1000), "the limit", kilobytes(30), 1)
	return errors.Join(err, b.provider.confirm(seen, 0, traffic{}))
}

func (b *bench) profileFirstPage(ctx context.Context, inbox *inbox) error {
	done, err := b.takeTurn(ctx, contender{do: timed(inbox.loadQueue), pid: inbox.pid()}, 1, b.round)
	if err == nil {
		progress("  the first page: median %s; %s", latency(done.times.percentile(50)).text, done.spent.per(len(done.times)))
	}
	return err
}

func (i *inbox) loadQueue(ctx context.Context, _ int64) error {
	_, err := i.fetch(ctx, "/")
	return err
}

func (b *bench) timeRiverUI(ctx context.Context, jobs int) (time.Duration, error) {
	progress("River UI at %d jobs", jobs)
	river, err := b.openRiver(ctx)
	if err != nil {
		return 0, err
	}
	defer river.database.Close()
	if err := river.seed(ctx, jobs); err != nil {
		return 0, err
	}
	return river.timeListPage(ctx)
}

func (b *bench) comparePages(small, large timings, riverUI, count time.Duration) {
	first := latency(large[firstPage])
	b.results.atMost(firstPage, first, "River UI's three calls", latency(riverUI), 2)
	for _, page := range []string{lastPage, byIdentifier, longPage} {
		b.results.atMost(page, latency(large[page]), "the first page", first, 3)
	}
	slowest := slices.MaxFunc(filters, func(a, b string) int { return int(large[a] - large[b]) })
	b.results.atMost("The slowest filter, `"+slowest+"`", latency(large[slowest]), "the first page", first, 3)
	for _, search := range []string{byText, byCommonWord} {
		b.results.atMost(search, latency(large[search]), "`count(*)` by state", latency(count), 0.5)
	}
	grewMost := slices.MaxFunc(slices.Collect(maps.Keys(large)), func(a, b string) int {
		return int(1000*large[a]/small[a] - 1000*large[b]/small[b])
	})
	b.results.atMost("The page that slows most: "+strings.ToLower(grewMost), latency(large[grewMost]), "at a tenth of the size", latency(small[grewMost]), 1.5)
}

// growAndTime also makes sure that each list shows operations, since an empty one would be quick.
func (i *inbox) growAndTime(ctx context.Context, first, last int, operationPage string) (timings, error) {
	started := time.Now()
	if err := i.copyOriginals(ctx, first, last); err != nil {
		return nil, err
	}
	var cursor, name, size string
	err := i.database.QueryRow(ctx, `SELECT
		(SELECT CAST(extract(epoch FROM urgent_at) * 1e6 AS bigint) || '_' || id FROM operations
			WHERE closed_at IS NULL ORDER BY urgent_at DESC, id DESC OFFSET 50 LIMIT 1),
		(SELECT substr(customer_name, 8) FROM operations WHERE key = 'copy-770:job'),
		pg_size_pretty(pg_database_size(current_database()))`).Scan(&cursor, &name, &size)
	if err != nil {
		return nil, err
	}
	progress("at %d operations, in %s, copied in %s", last, size, time.Since(started).Round(time.Second))
	paths := map[string]string{
		firstPage: "/", lastPage: "/?after=" + cursor, byIdentifier: "/?q=copy-770:job", byText: "/?q=" + name,
		byCommonWord: "/?q=visit", longPage: operationPage,
	}
	for _, filter := range filters {
		paths[filter] = "/?" + filter
	}
	took := timings{}
	for _, page := range slices.Sorted(maps.Keys(paths)) {
		if html, err := i.get(ctx, paths[page]); err != nil || !strings.Contains(string(html), "/operations/") {
			return nil, errors.Join(err, fmt.Errorf("%s shows no operation", paths[page]))
		}
		if took[page], err = i.time(ctx, paths[page]); err != nil {
			return nil, err
		}
		progress("  %-32s %s", page, latency(took[page]).text)
	}
	return took, nil
}

var assetPath = regexp.MustCompile(`"(/static/[^"#]+)`)

// firstLoad is the size on the wire of the queue's page and each asset that it names.
func (i *inbox) firstLoad(ctx context.Context) (size int, err error) {
	html, err := i.get(ctx, "/")
	if err != nil {
		return 0, err
	}
	paths := map[string]bool{"/": true}
	for _, found := range assetPath.FindAllSubmatch(html, -1) {
		paths[string(found[1])] = true
	}
	for path := range paths {
		body, err := i.fetch(ctx, path)
		if err != nil {
			return 0, err
		}
		size += len(body)
	}
	return size, nil
}
