package fakewecom

import (
	"bytes"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

const chunkBytes = 524288

// upload is a file on its way over the long connection. It outlives a reconnect.
type upload struct {
	Type   Kind   `json:"type"`
	Name   string `json:"filename"`
	Size   int    `json:"total_size"`
	Chunks int    `json:"total_chunks"`
	MD5    string `json:"md5"`

	started time.Time
	parts   [][]byte
}

func (s *Server) uploadStep(f frame, res *result) *Refusal {
	if f.Cmd == "aibot_upload_media_init" {
		return s.beginUpload(f.Body, res)
	}
	var step struct {
		ID    string `json:"upload_id"`
		Index *int   `json:"chunk_index"`
		Data  []byte `json:"base64_data"`
	}
	err := json.Unmarshal(f.Body, &step)
	u := s.uploads[step.ID]
	switch {
	case err != nil || u == nil || s.now().Sub(u.started) > 30*time.Minute:
		return refuse(BadField, "%s: unknown cmd, bad body or unknown upload_id", f.Cmd)
	case f.Cmd == "aibot_upload_media_finish":
		return s.finishUpload(u, res)
	case f.Cmd != "aibot_upload_media_chunk":
		return refuse(BadField, "unknown cmd %q", f.Cmd)
	case step.Index == nil || *step.Index < 0 || *step.Index >= u.Chunks || len(step.Data) == 0 || len(step.Data) > chunkBytes:
		return refuse(BadField, "invalid chunk_index or chunk size")
	case u.parts[*step.Index] == nil:
		u.parts[*step.Index] = step.Data
	}
	return nil
}

func (s *Server) beginUpload(body []byte, res *result) *Refusal {
	u := &upload{started: s.now()}
	switch {
	case json.Unmarshal(body, u) != nil || u.Chunks < 1 || u.Chunks > 100 || u.Size < 5 || u.Size > 20<<20:
		return refuse(BadField, "invalid total_size or total_chunks")
	case u.Type != File && u.Type != Image || u.Name == "" || len(u.Name) > 256:
		return refuse(BadField, "invalid type or filename")
	case !s.uploaded.admit(s.now(), 30, 1000):
		return refuse(RateLimited, "api freq out of limit")
	}
	u.parts = make([][]byte, u.Chunks)
	res.UploadID = s.newID("upload")
	s.uploads[res.UploadID] = u
	return nil
}

func (s *Server) finishUpload(u *upload, res *result) *Refusal {
	data := bytes.Join(u.parts, nil)
	switch {
	case len(data) != u.Size || slices.ContainsFunc(u.parts, func(part []byte) bool { return part == nil }):
		return refuse(BadField, "chunks are missing")
	case u.MD5 != "" && u.MD5 != md5Of(data):
		return refuse(BadField, "md5 does not match")
	}
	return s.store(media{sender: botSender, name: u.Name, kind: u.Type, data: data}, res)
}

func md5Of(data []byte) string { return fmt.Sprintf("%x", md5.Sum(data)) }
