package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/storage"
)

func newBackupCommand(p *program) *cobra.Command {
	var server string
	cmd := &cobra.Command{
		Use: "backup [FILE|FOLDER]", Short: "Save the store and the detail files, whether or not the service is running", Args: argCount(0, 1),
		Example: "  sluice backup /backups/sluice.zip",
		RunE: func(cmd *cobra.Command, args []string) error {
			path := "sluice-" + p.Clock.Now().Format("20060102-150405") + ".zip"
			if len(args) > 0 && isDir(args[0]) {
				path = filepath.Join(args[0], path)
			} else if len(args) > 0 {
				path = args[0]
			}
			if earlier, err := storage.OpenBackup(path); err == nil {
				earlier.Close()
			} else if !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%w; name a new file, or an earlier backup to replace", err)
			}
			return p.saveBackup(cmd.Context(), server, path)
		},
	}
	serverFlag(cmd, &server)
	return cmd
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// saveBackup replaces an earlier backup only when the new one is complete.
func (p *program) saveBackup(ctx context.Context, server, path string) error {
	c, err := p.findService(server)
	neverServed := errors.Is(err, fs.ErrNotExist) && server == "" // for example, after a restore
	if err != nil && !neverServed {
		return err
	}
	p.finishOnSignal()
	file, err := os.CreateTemp(filepath.Dir(path), ".sluice-backup-*")
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if !neverServed {
		err = c.exchange(ctx, "/api/v1/backup", "", nil, func(archive io.Reader) error {
			_, err := io.Copy(file, archive)
			return err
		})
	}
	if neverServed || errors.Is(err, errUnreachable) && server == "" {
		err = p.saveWithoutService(file)
	}
	if err != nil {
		return failed(err)
	}
	size, _ := file.Seek(0, io.SeekCurrent)
	written, err := storage.OpenBackup(file.Name())
	if err != nil {
		return failed(errors.New("the backup is incomplete; the service's log has the cause"))
	}
	if err := errors.Join(written.Close(), file.Sync()); err != nil {
		return failed(err)
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return failed(err)
	}
	fmt.Fprintf(p.out, "saved %s (%s)\n", path, configs.Size(size))
	return nil
}

func (p *program) saveWithoutService(w io.Writer) error {
	config, err := p.load(app.SettingsOnly)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(config.DataDir, storage.FileName)); err != nil {
		return fmt.Errorf("there is no store to save: %w", err)
	}
	store, err := storage.Open(config.DataDir, config.Zone.Location)
	if errors.Is(err, storage.ErrInUse) {
		return fmt.Errorf("a service is using the store, but does not answer at %s; give its address with --server", config.URL())
	} else if err != nil {
		return err
	}
	return errors.Join(store.Backup(w), store.Close())
}

func newRestoreCommand(p *program) *cobra.Command {
	var moved bool
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Restore a backup into data_dir, while the service is stopped", Args: argCount(1, 1),
		Long: "Restore a backup into data_dir, while the service is stopped. The old data is moved to a folder inside it.\n" +
			"A job with side effects that may have run since the backup is marked as interrupted, and is not run again.",
		Example: "  sluice restore /backups/sluice.zip",
		RunE: p.withConfig(app.SettingsOnly, func(_ context.Context, config *app.Config, args []string) error {
			backup, err := storage.OpenBackup(args[0])
			if err != nil {
				return err
			}
			defer backup.Close()
			p.finishOnSignal()
			aside, err := storage.Restore(backup, config.DataDir, p.Clock.Now(), !moved)
			if aside != "" {
				fmt.Fprintln(p.out, "the old data was moved to", aside)
			}
			if err == nil {
				fmt.Fprintf(p.out, "restored %s into %s\n", args[0], config.DataDir)
			}
			return failed(err)
		}),
	}
	cmd.Flags().BoolVar(&moved, "moved", false, "state that the service has not run since the backup, so no job needs to be marked as interrupted")
	return cmd
}
