package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/configs"
)

// argCount checks the number of arguments. Its errors do not quote them, because one may contain a
// password.
func argCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		_, wanted, _ := strings.Cut(cmd.Use, " ")
		example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
		switch {
		case len(args) >= least && len(args) <= most:
			return nil
		case most > 0:
			return fmt.Errorf("`%s` takes %s, as in: %s", cmd.CommandPath(), wanted, example)
		case slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(args[0])):
			return fmt.Errorf("`%s` takes no arguments; name the config with -c %s", cmd.CommandPath(), args[0])
		}
		return fmt.Errorf("`%s` takes no arguments; see `%[1]s --help`", cmd.CommandPath())
	}
}

// group makes a parent command reject an unknown subcommand. Cobra would print the help and exit
// with 0.
func group(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && !cmd.HasParent() {
			return cmd.Help()
		} else if len(args) == 0 {
			return fmt.Errorf("`%s` takes one of: %s", cmd.CommandPath(), strings.Join(commandNames(cmd), ", "))
		}
		return unknownCommand(cmd, args[0])
	}
	return cmd
}

func commandNames(parent *cobra.Command) (names []string) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(names, cmd.Name())
		}
	}
	return names
}

func unknownCommand(parent *cobra.Command, word string) error {
	if !parent.HasParent() && slices.Contains(command.Names(), word) {
		return fmt.Errorf("%q is a command for the running service; write `sluice do %[1]s`", word)
	}
	if near, ok := configs.Nearest(word, commandNames(parent)); ok {
		return fmt.Errorf("unknown command %q; did you mean `%s %s`?", word, parent.CommandPath(), near)
	}
	return fmt.Errorf("unknown command %q; `%s` takes one of: %s", word, parent.CommandPath(), strings.Join(commandNames(parent), ", "))
}

// fixBuiltInExitCodes makes Cobra's help and completion commands fail on bad usage, as ours do.
func fixBuiltInExitCodes(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	group(completion)
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		if found, rest, _ := root.Find(args); len(rest) > 0 && found.HasSubCommands() {
			return unknownCommand(found, rest[0])
		}
		return nil
	}
}

func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if ok && cmd.HasSubCommands() && cmd.Flags().NArg() > 0 { // the flag belongs to the mistyped subcommand
		return unknownCommand(cmd, cmd.Flags().Arg(0))
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	if ok {
		if near, found := configs.Nearest(unknown.GetSpecifiedName(), names); found {
			return fmt.Errorf("%w; did you mean --%s?", err, near)
		}
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// normalizeArgs rewrites a command line so that Cobra reads it as intended. Cobra would take the
// command in `--json run JOB` for the flag's value, and -config for -c with the value "onfig".
func normalizeArgs(root *cobra.Command, typed []string) []string {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	gatherFlags(root, flags)
	args := slices.Clone(typed)
	found := false
	for i := 0; i < len(args) && args[i] != "--" && args[0] != cobra.ShellCompRequestCmd && args[0] != cobra.ShellCompNoDescRequestCmd; i++ {
		// Web pages and chat apps turn two hyphens into a dash.
		bare := strings.TrimLeft(args[i], "-–—")
		name, _, hasValue := strings.Cut(bare, "=")
		flag := flags.Lookup(name)
		switch {
		case bare == args[i]:
			if !found {
				args = slices.Concat(args[i:i+1], args[:i], args[i+1:])
				found = true
			}
			continue
		case flag != nil:
			args[i] = "--" + bare
		case len(name) == 1:
			flag = flags.ShorthandLookup(name)
		}
		if flag != nil && flag.NoOptDefVal == "" && !hasValue {
			i++
		}
	}
	return args
}

func gatherFlags(cmd *cobra.Command, into *pflag.FlagSet) {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	into.AddFlagSet(cmd.LocalFlags())
	for _, child := range cmd.Commands() {
		gatherFlags(child, into)
	}
}

// timeoutFlag is a positive duration, written as in the config.
type timeoutFlag time.Duration

func (t *timeoutFlag) Set(text string) error {
	d, err := configs.ParseDuration(text)
	*t = timeoutFlag(d)
	if d == 0 && err == nil {
		return errors.New("it must be more than zero, such as 30s")
	}
	return err
}

func (t *timeoutFlag) String() string { return time.Duration(*t).String() }
func (t *timeoutFlag) Type() string   { return "duration" }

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
