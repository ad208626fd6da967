package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"recovery-inbox/models"
)

func tokenCommand() *cli.Command {
	return &cli.Command{
		Name: "token", Usage: "manage the tokens with which workflows call the API",
		Commands: []*cli.Command{
			{
				Name: "add", ArgsUsage: "NAME", Usage: "create a token and print it, this once",
				Flags: []cli.Flag{&cli.BoolFlag{
					Name: "report-only", Sources: fromEnv("report-only"), Usage: "it cannot send, and only a person retries its work",
				}, &cli.StringSliceFlag{
					// A variable that was set for an import must not narrow a token.
					Name: "destination", Sources: fromEnv("token-destination"), Usage: "limit it to the destination with this `NAME`; repeat for several",
				}},
				Action: withAccounts(addToken),
			},
			{Name: "list", Usage: "list the tokens", Action: withAccounts(listTokens)},
			{Name: "revoke", ArgsUsage: "NAME", Usage: "stop a token from working, for good", Action: withAccounts(revokeToken)},
		},
	}
}

func addToken(ctx context.Context, a accounts) error {
	secret, err := a.AddToken(ctx, commandLine, a.command.Args().First(), a.command.Bool("report-only"), a.command.StringSlice("destination")...)
	if err != nil {
		return err
	}
	return say(a.command, "%s", secret)
}

func listTokens(_ context.Context, a accounts) error {
	tokens, err := models.Tokens(a.db)
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "ACCESS", "LAST USED", "STATUS", "DESTINATIONS"}}
	for _, token := range tokens {
		access, used, status := "full", "never", "active"
		if token.ReportOnly {
			access = "report only"
		}
		if token.LastUsedAt != nil {
			used = token.LastUsedAt.UTC().Format(time.RFC3339)
		}
		if token.Revoked() {
			status = "revoked"
		}
		rows = append(rows, []string{token.Name, access, used, status, cmp.Or(strings.Join(token.Destinations, ","), "all")})
	}
	return printTable(a.command, rows)
}

func revokeToken(ctx context.Context, a accounts) error {
	name := a.command.Args().First()
	tokens, err := models.Tokens(a.db)
	if err != nil {
		return err
	}
	for _, token := range tokens {
		if !token.Revoked() && token.Name == name {
			if err := a.RevokeToken(ctx, commandLine, token.ID); err != nil {
				return err
			}
			return say(a.command, "Revoked %s.", token.Name)
		}
	}
	return fmt.Errorf("no active token is named %q", name)
}
