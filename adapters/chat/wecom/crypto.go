package wecom

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"encoding/base64"
	"encoding/binary"
	"errors"

	"github.com/silenceper/wechat/v2/util"
)

// sealer signs, encrypts and decrypts callbacks.
type sealer struct {
	CallbackSpec
	receiver string // the corp id for an app, and empty for the smart bot
}

var errUnreadable = errors.New("it cannot be decrypted; check aes_key and, for the app, corp_id")

func (s sealer) sign(timestamp, nonce, sealed string) string {
	return util.Signature(s.Token.reveal(), timestamp, nonce, sealed)
}

func (s sealer) verify(signature, timestamp, nonce, sealed string) bool {
	return subtle.ConstantTimeCompare([]byte(signature), []byte(s.sign(timestamp, nonce, sealed))) == 1
}

func (s sealer) seal(random [16]byte, message []byte) (string, error) {
	sealed, err := util.EncryptMsg(random[:], message, s.receiver, s.AESKey.reveal())
	return string(sealed), err
}

// open is our own because util.DecryptMsg fails on the smart bot's empty receive id.
// It is called only once the signature is good, so its errors tell a stranger nothing.
func (s sealer) open(sealed string) ([]byte, error) {
	const header, padTo = 16 + 4, 32 // random bytes, then the message's length
	key, _ := base64.StdEncoding.DecodeString(s.AESKey.reveal() + "=")
	block, keyErr := aes.NewCipher(key)
	data, err := base64.StdEncoding.DecodeString(sealed)
	if keyErr != nil || err != nil || len(data) < padTo || len(data)%padTo != 0 {
		return nil, errUnreadable
	}
	cipher.NewCBCDecrypter(block, key[:aes.BlockSize]).CryptBlocks(data, data)
	pad, length := int(data[len(data)-1]), int64(binary.BigEndian.Uint32(data[16:header]))
	if pad < 1 || pad > padTo || header+length > int64(len(data)-pad) || string(data[header+length:len(data)-pad]) != s.receiver {
		return nil, errUnreadable
	}
	return data[header : header+length], nil
}
