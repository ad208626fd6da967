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
func printLink(makeLink func(context.Context, accounts) (auth.PasswordLink, error)) cli.ActionFunc {
	return withAccounts(func(ctx context.Context, a accounts) error {
		if a.command.String("base-url") == "" {
			return usageError(a.command, "give --base-url, the address at which people reach the inbox")
		}
		base, err := baseURL(a.command.String("base-url"), nil)
		if err != nil {
			return err
		}
		link, err := makeLink(ctx, a)
		if err != nil {
			return err
		}
		return say(a.command, "Send %s this link to choose a password. It works once, until %s:\n%s",
			link.User.Email, link.ExpiresAt.UTC().Format(time.RFC3339), web.PasswordURL(base, link))
	})
}

func inviteUser(ctx context.Context, a accounts) (auth.PasswordLink, error) {
	return a.Invite(ctx, commandLine, a.command.Args().First(), a.command.String("name"), givenRoles(a.command))
}

func resetLink(ctx context.Context, a accounts) (auth.PasswordLink, error) {
	user, err := namedUser(a)
	if err != nil {
		return auth.PasswordLink{}, err
	}
	return a.NewPasswordLink(ctx, commandLine, user.ID)
}
