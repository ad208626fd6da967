package cli

import (
	"context"
	"time"

	"github.com/urfave/cli/v3"

	"recovery-inbox/auth"
	"recovery-inbox/handlers/web"
)

func linkBaseFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "base-url", Sources: fromEnv("base-url"), Value: "http://127.0.0.1:8080",
		Usage: "the `URL` at which people reach the inbox",
	}
}

// printLink checks the address first, so that no link is made that cannot be shown.
func printLink(makeLink func(context.Context, *cli.Command, accounts) (auth.PasswordLink, error)) cli.ActionFunc {
	return withAccounts(func(ctx context.Context, command *cli.Command, accounts accounts) error {
		if command.String("base-url") == "" {
			return usageError(command, "give --base-url, the address at which people reach the inbox")
		}
		base, err := baseURL(command.String("base-url"), nil)
		if err != nil {
			return err
		}
		link, err := makeLink(ctx, command, accounts)
		if err != nil {
			return err
		}
		return say(command, "Send %s this link to choose a password. It works once, until %s:\n%s",
			link.User.Email, link.ExpiresAt.UTC().Format(time.RFC3339), web.PasswordURL(base, link))
	})
}

func inviteUser(ctx context.Context, command *cli.Command, accounts accounts) (auth.PasswordLink, error) {
	return accounts.Invite(ctx, commandLine, command.Args().First(), command.String("name"), givenRoles(command))
}

func resetLink(ctx context.Context, command *cli.Command, accounts accounts) (auth.PasswordLink, error) {
	user, err := namedUser(command, accounts)
	if err != nil {
		return auth.PasswordLink{}, err
	}
	return accounts.NewPasswordLink(ctx, commandLine, user.ID)
}
