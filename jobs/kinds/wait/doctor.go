package wait

import (
	"context"
	"path"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// Requirements implements doctor.Requirer.
func (s *SQL) Requirements(a jobs.Attempt) []doctor.Requirement {
	query, _ := s.render(a) // checked at load
	return doctor.OfQuery(s.source, query)
}

// Requirements implements doctor.Requirer. Each folder must be readable, but the files need not
// exist.
func (f *File) Requirements(a jobs.Attempt) (required []doctor.Requirement) {
	for _, template := range f.paths {
		file := render(template, a.Slot)
		required = append(required, doctor.Requirement{
			Source: f.source, What: "folder " + path.Dir(file), Remedy: "correct the job's `path`, or let the account list the folder",
			Try: func(ctx context.Context, b *doctor.Prober) error {
				return b.Once(path.Dir(file), func() error {
					_, err := f.folders.Find(ctx, Search{Path: file, Final: true})
					return err
				})
			},
		})
	}
	return required
}
