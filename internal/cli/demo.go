package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"recovery-inbox/internal/trial/demo"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "run a full inbox of sample data against the built-in sandbox provider",
		Flags: []cli.Flag{&cli.StringFlag{
			Name: "listen", Value: "127.0.0.1:8080", Usage: "the loopback `ADDRESS` to listen on",
			Sources: fromEnv("listen"),
		}},
		Action: func(ctx context.Context, command *cli.Command) error {
			return demo.Run(ctx, command.String("listen"), command.Root().Writer)
		},
	}
}
