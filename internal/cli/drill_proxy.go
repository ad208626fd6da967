package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"recovery-inbox/internal/trial/drill"
)

func drillProxyCommand() *cli.Command {
	return &cli.Command{
		Name:  "proxy",
		Usage: "run the fault-injecting proxy alone, to lose replies under a workflow of your own",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "to", Usage: "the provider's `URL`, instead of the sandbox"},
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:8090", Usage: "the loopback `ADDRESS` to listen on"},
			&cli.StringFlag{Name: "faults", Value: "lose-reply,pass", Usage: "what the writes meet in turn, as a `LIST` of: " + drill.FaultNames()},
			consentFlag(),
		},
		Action: runDrillProxy,
	}
}

func runDrillProxy(ctx context.Context, command *cli.Command) error {
	faults, err := drill.ParseFaults(command.String("faults"))
	if err != nil {
		return usageError(command, "--faults: %w", err)
	}
	proxy := drill.Proxy{Listen: command.String("listen"), To: command.String("to"), Faults: faults}
	if err := proxy.Check(); err != nil {
		return usageError(command, "%w", err)
	}
	if proxy.To != "" {
		if err := askConsent(ctx, command, "The proxy passes calls on to "+proxy.To+", where they have real effects, and hides some of the replies."); err != nil {
			return err
		}
	}
	return proxy.Serve(ctx, command.Root().Writer)
}
