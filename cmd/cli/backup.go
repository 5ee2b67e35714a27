package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/storage"
)

func (p *program) backup() *cobra.Command {
	var server string
	cmd := &cobra.Command{
		Use: "backup [FILE|FOLDER]", Short: "Save the store and the detail files, while the service runs or not", Args: takes(0, 1),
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
			return p.saveBackup(cmd.Context(), path, server)
		},
	}
	serverFlag(cmd, &server)
	return cmd
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// saveBackup replaces an earlier backup only with one that is whole.
func (p *program) saveBackup(ctx context.Context, path, server string) error {
	c, err := p.findService(server)
	neverServed := errors.Is(err, fs.ErrNotExist) && server == "" // as after a restore
	if err != nil && !neverServed {
		return err
	}
	p.windDown()
	file, err := os.CreateTemp(filepath.Dir(path), ".sluice-backup-*")
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if !neverServed {
		err = c.exchange(ctx, http.MethodGet, "/api/v1/backup", "", nil, func(archive io.Reader) error {
			_, err := io.Copy(file, archive)
			return err
		})
	}
	if neverServed || errors.Is(err, errAway) && server == "" {
		err = p.backUpAtRest(file)
	}
	if err != nil {
		return failed(err)
	}
	size, _ := file.Seek(0, io.SeekCurrent)
	written, err := storage.OpenBackup(file.Name())
	if err != nil {
		return failed(errors.New("the backup was cut short; the service's log has the cause"))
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

func (p *program) backUpAtRest(w io.Writer) error {
	config, err := p.load(app.SettingsOnly)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(config.DataDir, storage.FileName)); err != nil {
		return fmt.Errorf("there is no store to save: %w", err)
	}
	store, err := storage.Open(config.DataDir, config.Zone.Location)
	if errors.Is(err, storage.ErrInUse) {
		return fmt.Errorf("a service holds the store, but does not answer at %s; name it with --server", config.URL())
	} else if err != nil {
		return err
	}
	return errors.Join(store.Backup(w), store.Close())
}

func (p *program) restore() *cobra.Command {
	var moved bool
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Put a backup into data_dir, while the service is stopped", Args: takes(1, 1),
		Long: "Put a backup into data_dir, while the service is stopped. What was there is kept in a folder inside it.\n" +
			"Jobs with side effects that may have run after the backup was taken become interrupted rather than run again.",
		Example: "  sluice restore /backups/sluice.zip",
		RunE: func(_ *cobra.Command, args []string) error {
			config, err := p.load(app.SettingsOnly)
			if err != nil {
				return err
			}
			backup, err := storage.OpenBackup(args[0])
			if err != nil {
				return err
			}
			defer backup.Close()
			p.windDown()
			aside, err := storage.Restore(backup, config.DataDir, p.Clock.Now(), !moved)
			if aside != "" {
				fmt.Fprintln(p.out, "what was there is now in", aside)
			}
			if err == nil {
				fmt.Fprintf(p.out, "restored %s into %s\n", args[0], config.DataDir)
			}
			return failed(err)
		},
	}
	cmd.Flags().BoolVar(&moved, "moved", false, "the service was stopped before the backup and never ran again, so no job can have run since")
	return cmd
}
