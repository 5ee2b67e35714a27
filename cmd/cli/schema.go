package cli

import (
	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/cmd/app"
)

func newSchemaCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the config's JSON Schema, for editors", Args: argCount(0, 0),
		Long: "Print the JSON Schema of the config and of the files it includes. An editor with the YAML\n" +
			"language server completes and checks keys once a file starts with this line:\n\n" +
			"  # yaml-language-server: $schema=sluice.schema.json",
		Example: "  sluice schema > sluice.schema.json",
		RunE:    func(*cobra.Command, []string) error { return p.printJSON(app.Schema()) },
	}
}
