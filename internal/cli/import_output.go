package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
)

// foreseenRow has no row number, so that two spellings of one file print the same.
type foreseenRow struct {
	Key            string          `json:"key"`
	Destination    string          `json:"destination,omitzero"`
	Payload        json.RawMessage `json:"payload"`
	Amount         string          `json:"amount,omitzero"`
	Currency       string          `json:"currency,omitzero"`
	Account        string          `json:"account,omitzero"`
	Title          string          `json:"title,omitzero"`
	Customer       string          `json:"customer,omitzero"`
	CustomerID     string          `json:"customer_id,omitzero"`
	CustomerEmail  string          `json:"customer_email,omitzero"`
	Request        string          `json:"request,omitzero"`
	RequestURL     string          `json:"request_url,omitzero"`
	Received       time.Time       `json:"received,omitzero"`
	Failed         time.Time       `json:"failed,omitzero"`
	Workflow       string          `json:"workflow,omitzero"`
	Execution      string          `json:"execution,omitzero"`
	ExecutionURL   string          `json:"execution_url,omitzero"`
	Error          string          `json:"error,omitzero"`
	HTTPStatus     int             `json:"http_status,omitzero"`
	IdempotencyKey string          `json:"idempotency_key,omitzero"`
	Owner          string          `json:"owner,omitzero"`
	AlreadyMade    bool            `json:"already_made,omitzero"`
}

func foresee(row *importer.Row) foreseenRow {
	return foreseenRow{
		Key: row.Key, Destination: row.Destination, Payload: row.Payload, Amount: row.Money, Currency: row.Currency,
		Account: row.Account, Title: row.Title, Owner: row.Owner, AlreadyMade: row.AlreadyMade,
		Customer: row.Customer.Name, CustomerID: row.Customer.ID, CustomerEmail: row.Customer.Email,
		Request: row.Request.ID, RequestURL: row.Request.URL, Received: row.Request.ReceivedAt, Failed: row.Attempt.StartedAt,
		Workflow: row.Workflow.Name, Execution: row.Workflow.ExecutionID, ExecutionURL: row.Workflow.URL,
		Error: row.Attempt.Error, HTTPStatus: row.Attempt.Status, IdempotencyKey: row.Attempt.IdempotencyKey,
	}
}

func runImport(ctx context.Context, command *cli.Command, service *importer.Service, pass *importer.Pass) error {
	stderr, stdout := command.Root().ErrWriter, json.NewEncoder(command.Root().Writer)
	stdout.SetEscapeHTML(false)
	bar := progressbar.NewOptions(pass.Table.Count,
		progressbar.OptionSetWriter(stderr), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionShowCount(), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	name := destination.Shorten(filepath.Base(command.Args().First()))
	err := service.RunFile(ctx, name, pass, func(rows []*importer.Row) error {
		err := bar.Clear()
		for _, row := range rows {
			if note, noted := row.Note(); noted {
				fmt.Fprintln(stderr, describeNote(note, pass.Table.Choice))
			}
			if row.Added && pass.DryRun && err == nil {
				err = stdout.Encode(foresee(row))
			}
		}
		return errors.Join(err, bar.Add(len(rows)))
	})
	tally := pass.Tally
	if err = errors.Join(err, bar.Clear()); err != nil && tally.Done() == 0 {
		return err
	}
	describeTotals(stderr, pass)
	summary := "Added: %d. Already in the inbox: %d. Refused: %d.%s Nothing was sent."
	if pass.DryRun {
		summary = "Would add: %d. Already in the inbox: %d. Refused: %d.%s Nothing was changed."
	}
	switch err = errors.Join(err, say(command, summary, tally.Added, tally.Known, tally.Refused, importer.SkippedCount(tally))); {
	case err != nil:
		return fmt.Errorf("stopped after %d of %d rows, and importing the file again adds only the rest: %w", tally.Done(), pass.Table.Count, err)
	case tally.Refused > 0:
		return fmt.Errorf("refused %d of %d rows; correct them and import the file again, which adds nothing twice", tally.Refused, pass.Table.Count)
	}
	return nil
}

// howToAnswer names the flag that settles a file's question, with each of its values.
func howToAnswer(question *sheet.Question) string {
	lines := []string{"choose with --sheet NAME:"}
	if len(question.Encodings) > 0 {
		lines[0] = "name its encoding with --encoding NAME, the one that reads correctly:"
	}
	for _, encoding := range question.Encodings {
		lines = append(lines, fmt.Sprintf("  --encoding %-13s %q", encoding.Name, encoding.Preview))
	}
	for _, tab := range question.Tabs {
		lines = append(lines, fmt.Sprintf("  --sheet %q has the headings %.100q", tab.Name, strings.Join(tab.Header, ", ")))
	}
	return strings.Join(lines, "\n")
}

func describeTable(to io.Writer, table *sheet.Sheet, columns sheet.Mapping) {
	if name := importer.ExportName(table); name != "" {
		fmt.Fprintf(to, "The file is %s. %s\n", name, importer.ExportEffect(name))
	}
	for _, tab := range table.Tabs {
		if tab.Read {
			fmt.Fprintf(to, "Sheet %q is read. Rows: %d.\n", tab.Name, tab.Rows)
		} else {
			fmt.Fprintf(to, "Sheet %q is not read; --sheet chooses it.\n", tab.Name)
		}
	}
	for _, position := range importer.Unread(table, columns) {
		fmt.Fprintf(to, "Column %d (%q) is not read.\n", position, table.Header[position-1])
	}
}

func describeNote(note importer.ImportProblem, choice sheet.Choice) string {
	switch place := choice.Place(note.Line); note.Kind {
	case importer.ProblemSkipped:
		return fmt.Sprintf("row %s is skipped: %s", place, note.Problem)
	case importer.ProblemDoubtful:
		return fmt.Sprintf("row %s is read as %s, but %s", place, cmp.Or(note.Understood, note.Key), note.Problem)
	case importer.ProblemRefused:
	}
	return fmt.Sprintf("row %s: %s", choice.Place(note.Line), note.Problem)
}

func describeTotals(to io.Writer, pass *importer.Pass) {
	for _, total := range pass.Summary.Totals {
		var largest []string
		for _, row := range total.Largest {
			largest = append(largest, fmt.Sprintf("%s (row %s)", row.Money, pass.Table.Choice.Place(row.Line)))
		}
		fmt.Fprintf(to, "Total: %s. Rows: %d. Largest: %s.\n", importer.TotalMoney(total), total.Rows, strings.Join(largest, ", "))
	}
}
