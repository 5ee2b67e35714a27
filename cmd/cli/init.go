package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/cmd/scaffold/starter"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

func (p *program) init() *cobra.Command {
	var o starter.Options
	var check string
	cmd := &cobra.Command{
		Use: "init URL [WEBHOOK]", Short: "Write a first config for a database and a group's webhook",
		Long: "Write a short config for a database and a group's webhook: WeCom's, or DingTalk's, Feishu's or any other.\n" +
			"Passwords and the webhook go in secrets/, which only you can read. No file is ever replaced.\n" +
			"Put both in single quotes, so that the shell leaves them as they are.",
		Example: "  sluice init 'postgres://dq:password@db:5432/dw' 'https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=KEY' --check ods.orders\n" +
			"  sluice init 'jdbc:mysql://db:3306/dw?user=dq&password=password' --language zh\n  sluice init sqlite:warehouse.db",
		Args:              takes(1, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.URL, o.Webhook = args[0], append(args, "")[1]
			p.windDown()
			return p.start(cmd.Context(), o, check)
		},
	}
	cmd.Flags().StringVar(&check, "check", "", "also write jobs for this `TABLE` or schema, as suggest --weak does")
	cmd.Flags().StringVar(&o.Language, "language", "en", "of the messages: en or zh")
	cmd.Flags().StringVar(&o.Zone, "timezone", "", "the `ZONE` of the schedules and the data's days, such as Asia/Shanghai (default: the machine's)")
	return cmd
}

func (p *program) start(ctx context.Context, o starter.Options, check string) (err error) {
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
		return errors.New(problems[0].Message) // its file and line are about to go
	} else if err != nil {
		return err
	}
	defer config.Close()
	jobsFile, next := starter.Example(o), []string{"suggest " + starter.Source + " TABLE > " + starter.JobsFile(o, "TABLE"), "doctor --send", "serve"}
	if check != "" {
		suggesting := defaultSuggesting()
		suggesting.Weak = true
		yaml, names, err := p.suggestJobs(ctx, config, starter.Source, check, suggesting)
		if err != nil {
			return err
		}
		jobsFile, next = starter.File{Path: starter.JobsFile(o, check), Content: yaml}, []string{"serve", "do run " + names[0]}
	}
	if err := made.write(jobsFile); err != nil {
		return err
	}
	p.tryNewConfig(ctx, config)
	p.printNext(made, next)
	return nil
}

// tryNewConfig only reports: the config may be meant for another machine.
func (p *program) tryNewConfig(ctx context.Context, config *app.Config) {
	app.Doctor{Env: p.Env, Config: config, Timeout: 10 * time.Second}.Run(ctx, func(f doctor.Finding) {
		if f.Level == doctor.Fail && ctx.Err() == nil {
			printFinding(p.errOut, f)
		}
	})
}

func (p *program) printNext(made newFiles, commands []string) {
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

// newFiles is what init has made, so that a failure leaves nothing behind.
type newFiles struct{ files, dirs []string }

func (n *newFiles) write(f starter.File) error {
	mode, dirMode := fs.FileMode(0o644), fs.FileMode(0o755)
	if f.Secret {
		mode, dirMode = 0o600, 0o700
	}
	if err := n.makeDir(filepath.Dir(f.Path), dirMode); err != nil {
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

func (n *newFiles) makeDir(dir string, mode fs.FileMode) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := n.makeDir(filepath.Dir(dir), mode); err != nil {
		return err
	}
	if err := os.Mkdir(dir, mode); err != nil {
		return err
	}
	n.dirs = append(n.dirs, dir)
	return nil
}

func (n *newFiles) undo() {
	slices.Reverse(n.dirs)
	for _, path := range slices.Concat(n.files, n.dirs) {
		os.Remove(path)
	}
}
