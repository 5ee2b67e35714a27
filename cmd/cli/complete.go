package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/cmd/app"
)

// completeNames completes names from the config. If most is not 0, it completes only that many
// arguments.
func (p *program) completeNames(most int, names func(app.Outline) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, given []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if most > 0 && len(given) >= most {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return withPrefix(names(app.ReadOutline(p.Env)), typed, given), cobra.ShellCompDirectiveNoFileComp
	}
}

func withPrefix(names []string, typed string, given []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, typed) || slices.Contains(given, name) })
}

func jobNames(o app.Outline) []string    { return o.Jobs }
func sourceNames(o app.Outline) []string { return o.Sources }

// completeChat completes a chat command, and then its job.
func (p *program) completeChat(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	words, _ := takeFlags(cmd, args) // ignore errors, since a flag may be half typed
	if len(words) == 0 {
		return withPrefix(command.Names(), typed, nil), cobra.ShellCompDirectiveNoFileComp
	}
	return p.completeNames(1, jobNames)(cmd, words[1:], typed)
}
