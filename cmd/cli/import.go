package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/cmd/scaffold/importer"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

func newImportCommand(p *program) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import", Short: "Convert dbt tests, Soda checks or DolphinScheduler workflows into jobs",
		Example: "  sluice import dbt target/manifest.json > jobs/dbt.yaml\n  sluice import dolphinscheduler ds > jobs/ds.yaml",
		Long: "Convert dbt tests, Soda checks or DolphinScheduler workflows into jobs, and print them as a file for `include`.\n" +
			"Anything that cannot be converted, or that Sluice counts differently, is listed on stderr with the reason.",
	}
	cmd.AddCommand(p.importDolphin(), p.importChecks(importer.DBT, &cobra.Command{
		Use: "dbt PATH", Short: "Import tests, source freshness and lineage from a manifest.json, a schema.yml or a project's folder",
		Example: "  sluice import dbt target/manifest.json --after dbt_build > jobs/dbt.yaml",
	}), p.importChecks(importer.Soda, &cobra.Command{
		Use: "soda PATH", Short: "Import a file of SodaCL, or a folder of them",
		Example: "  sluice import soda checks.yml --var 'day=${yyyy-mm-dd}' --schedule '0 6 * * *' > jobs/soda.yaml",
	}))
	return group(cmd)
}

func (p *program) importChecks(read func(string, importer.Options) (*importer.Result, error), cmd *cobra.Command) *cobra.Command {
	var o importer.Options
	var vars []string
	cmd.Args = argCount(1, 1)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if o.Vars, err = parseVars(vars); err != nil {
			return err
		}
		if _, err := schedule.ParseCron(o.Schedule, time.UTC, nil); err != nil && o.Schedule != "" {
			return fmt.Errorf("--schedule %q: %w", o.Schedule, err)
		}
		if err := p.chooseDatabase(&o); err != nil {
			return err
		}
		result, err := read(args[0], o)
		if err != nil {
			return err
		}
		return p.printImport(result)
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Source, "source", "", "the source `NAME` that the checks use (default: the config's only database, or dw)")
	flags.StringVar(&o.Schema, "schema", "", "the schema `NAME` for tables whose schema is not given in the files")
	flags.StringVar(&o.Schedule, "schedule", "", "the `CRON` schedule for checks that have no upstream check")
	flags.StringSliceVar(&o.After, "after", nil, "the `JOB` that those checks wait for")
	if cmd.Name() == "soda" {
		flags.StringArrayVar(&vars, "var", nil, "a variable, as `NAME=VALUE`; the value may hold date parameters")
	}
	return cmd
}

var assignment = regexp.MustCompile(`(?s)^([A-Za-z_]\w*)=(.*)$`)

func parseVars(texts []string) (map[string]string, error) {
	vars := map[string]string{}
	for _, text := range texts {
		m := assignment.FindStringSubmatch(text)
		if m == nil {
			return nil, fmt.Errorf("--var takes NAME=VALUE, but got %q", text)
		}
		if _, err := schedule.ParseTemplate(m[2]); err != nil {
			return nil, fmt.Errorf("--var %s: %w", m[1], err)
		}
		vars[m[1]] = m[2]
	}
	for name := range vars {
		for _, value := range vars {
			if strings.Contains(value, "${"+name+"}") {
				return nil, fmt.Errorf("--var %s hides the date parameter ${%[1]s}; spell that date another way, as '${yyyymmdd}' or '$[yyyymmdd-1]'", name)
			}
		}
	}
	return vars, nil
}

// chooseDatabase takes the source's name and dialect from the config, if there is a config yet.
func (p *program) chooseDatabase(o *importer.Options) (err error) {
	config := &app.Config{}
	if exists(p.Path) {
		if config, err = p.load(app.WithSources); err != nil {
			return err
		}
		defer config.Close()
	}
	names := config.Databases()
	if o.Source == "" && len(names) == 1 {
		o.Source = names[0]
	} else if o.Source == "" && len(names) > 1 {
		return fmt.Errorf("the config has several databases; name one with --source: %s", strings.Join(names, ", "))
	}
	o.Source = cmp.Or(o.Source, "dw")
	if database, ok := config.Database(o.Source); ok {
		o.Dialect = database.Dialect()
	} else if len(names) > 0 {
		fmt.Fprintf(p.errOut, "To do: add the database to the config's `sources` as %q, or choose an existing one with --source: %s\n", o.Source, strings.Join(names, ", "))
	} else {
		fmt.Fprintf(p.errOut, "To do: add the database to the config's `sources` as %q\n", o.Source)
	}
	return nil
}

func (p *program) importDolphin() *cobra.Command {
	var o importer.DolphinOptions
	cmd := &cobra.Command{
		Use: "dolphinscheduler SOURCE", Aliases: []string{"dolphin"}, Args: argCount(1, 1),
		Short:   "Import workflows, timers and Dependent tasks as jobs that follow them",
		Example: "  sluice import dolphinscheduler ds > jobs/dolphin.yaml",
		RunE: p.withConfig(app.WithSources, func(ctx context.Context, config *app.Config, args []string) error {
			from, ok := config.Source(args[0]).(importer.Scheduler)
			if !ok {
				return fmt.Errorf("the config has no DolphinScheduler named %q; add it to `sources` with a url that starts with dolphinscheduler+https://", args[0])
			}
			o.Source = args[0]
			o.Now = p.Clock.Now().In(config.Zone.Location)
			o.Progress = func(project string, workflows int) {
				fmt.Fprintf(p.errOut, "read %s: %d workflows\n", project, workflows)
			}
			result, err := importer.Dolphin(ctx, from, o)
			if err != nil {
				return failed(mask.NewExit(p.Secrets.Redact).Error(err))
			}
			return p.printImport(result)
		}),
	}
	cmd.Flags().StringArrayVar(&o.Projects, "project", nil, "import only the project of this `NAME`; may be repeated")
	return cmd
}

func (p *program) printImport(result *importer.Result) error {
	result.Report(p.errOut)
	if len(result.Jobs) == 0 {
		return errors.New("there is nothing to import: no test, check or scheduled workflow that Sluice can run was found")
	}
	text, err := result.Text()
	fmt.Fprint(p.out, text)
	return failed(err)
}
