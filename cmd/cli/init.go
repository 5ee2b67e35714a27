package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/cmd/scaffold/starter"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

type initCommand struct {
	*program
	options starter.Options
	check   string
}

func newInitCommand(p *program) *cobra.Command {
	c := &initCommand{program: p}
	o := &c.options
	cmd := &cobra.Command{
		Use: "init URL [WEBHOOK]", Short: "Write a first config for a database and a group's webhook",
		Long: "Write a short config for a database and a group's webhook, which may be from WeCom, DingTalk, Feishu or any other service.\n" +
			"Passwords and the webhook go in secrets/, which only you can read. No file is ever replaced.\n" +
			"Put the URL and the webhook in single quotes, so that the shell does not change them.",
		Example: "  sluice init 'postgres://dq:password@db:5432/dw' 'https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=KEY' --check ods.orders\n" +
			"  sluice init 'jdbc:mysql://db:3306/dw?user=dq&password=password' --language zh\n  sluice init sqlite:warehouse.db",
		Args:              argCount(1, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.URL = args[0]
			o.Webhook = strings.Join(args[1:], "")
			p.finishOnSignal()
			return c.run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&c.check, "check", "", "also write jobs for this `TABLE` or schema, as suggest --weak does")
	cmd.Flags().StringVar(&o.Language, "language", "en", "the language of the messages: en or zh")
	cmd.Flags().StringVar(&o.Zone, "timezone", "", "the `ZONE` of schedules and business dates, such as Asia/Shanghai (default: the machine's)")
	return cmd
}

func (p *initCommand) run(ctx context.Context) (err error) {
	o := p.options
	o.Path = p.Path
	var made newFiles
	defer func() {
		if err != nil {
			made.undo()
			fmt.Fprintln(p.errOut, "nothing was written")
		}
	}()
	files, err := starter.Files(o)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := made.write(file); err != nil {
			return err
		}
	}
	config, err := app.Load(p.Env, app.Whole)
	if problems, ok := errors.AsType[configs.Problems](err); ok {
		return errors.New(problems[0].Message) // leave out the file and line, because the file is about to be removed
	} else if err != nil {
		return err
	}
	defer config.Close()
	jobsFile := starter.Example(o)
	next := []string{"suggest " + starter.Source + " TABLE > " + starter.JobsFile(o, "TABLE"), "doctor --send", "serve"}
	if p.check != "" {
		options := defaultSuggestOptions()
		options.Weak = true
		yaml, names, err := suggestJobs(ctx, p.program, config, starter.Source, p.check, options)
		if err != nil {
			return err
		}
		jobsFile = starter.File{Path: starter.JobsFile(o, p.check), Content: yaml}
		next = []string{"serve", "do run " + names[0]}
	}
	if err := made.write(jobsFile); err != nil {
		return err
	}
	p.testConfig(ctx, config)
	p.printNext(made, next)
	return nil
}

// testConfig prints failures but does not fail, because the config may be meant for another
// machine.
func (p *initCommand) testConfig(ctx context.Context, config *app.Config) {
	app.Doctor{Env: p.Env, Config: config, Timeout: 10 * time.Second}.Run(ctx, func(f doctor.Finding) {
		if f.Level == doctor.Fail && ctx.Err() == nil {
			printFinding(p.errOut, f)
		}
	})
}

func (p *initCommand) printNext(made newFiles, commands []string) {
	for _, path := range made.files {
		fmt.Fprintln(p.out, "wrote", path)
	}
	program := "sluice "
	if p.Path != "sluice.yaml" {
		program += "-c " + p.Path + " "
	}
	fmt.Fprintln(p.out, "\nnext:")
	for _, command := range commands {
		fmt.Fprintln(p.out, "  "+program+command)
	}
}

// newFiles records what init has created, so that it can be removed after a failure.
type newFiles struct{ files, dirs []string }

func (n *newFiles) write(f starter.File) error {
	mode, dirMode := fs.FileMode(0o644), fs.FileMode(0o755)
	if f.Secret {
		mode, dirMode = 0o600, 0o700
	}
	for dir := filepath.Dir(f.Path); !exists(dir); dir = filepath.Dir(dir) {
		n.dirs = append(n.dirs, dir)
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), dirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) && f.Optional {
		return nil
	} else if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is already there, and is never replaced; edit it, remove it, or start in another folder", f.Path)
	} else if err != nil {
		return fmt.Errorf("%w; start in a folder that you can write to, or name a file in one with -c", err)
	}
	n.files = append(n.files, f.Path)
	_, err = file.WriteString(f.Content)
	return errors.Join(err, file.Close())
}

func (n *newFiles) undo() {
	slices.Sort(n.dirs)
	slices.Reverse(n.dirs) // so that a folder is removed before its parent
	for _, path := range slices.Concat(n.files, n.dirs) {
		os.Remove(path)
	}
}
