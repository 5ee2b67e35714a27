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

// crypter signs, encrypts and decrypts callbacks.
type crypter struct {
	CallbackSpec
	receiver string // the corp id for an app, and empty for the smart bot
}

var errUnreadable = errors.New("it cannot be decrypted; check aes_key and, for the app, corp_id")

func (c crypter) sign(timestamp, nonce, encrypted string) string {
	return util.Signature(c.Token.reveal(), timestamp, nonce, encrypted)
}

func (c crypter) verify(signature, timestamp, nonce, encrypted string) bool {
	return subtle.ConstantTimeCompare([]byte(signature), []byte(c.sign(timestamp, nonce, encrypted))) == 1
}

func (c crypter) encrypt(random [16]byte, message []byte) (string, error) {
	encrypted, err := util.EncryptMsg(random[:], message, c.receiver, c.AESKey.reveal())
	return string(encrypted), err
}

// decrypt is called only after the signature is verified, so its errors reveal nothing to an
// attacker.
func (c crypter) decrypt(encrypted string) ([]byte, error) {
	if c.receiver == "" {
		return c.decryptWithoutReceiver(encrypted)
	}
	_, message, err := util.DecryptMsg(c.receiver, encrypted, c.AESKey.reveal())
	if err != nil {
		return nil, errUnreadable
	}
	return message, nil
}

// decryptWithoutReceiver is for the smart bot. Its receive id is empty, which util.DecryptMsg rejects.
func (c crypter) decryptWithoutReceiver(encrypted string) ([]byte, error) {
	const header, padTo = 16 + 4, 32 // random bytes, then the message's length
	key, _ := base64.StdEncoding.DecodeString(c.AESKey.reveal() + "=")
	block, keyErr := aes.NewCipher(key)
	data, err := base64.StdEncoding.DecodeString(encrypted)
	if keyErr != nil || err != nil || len(data) < padTo || len(data)%padTo != 0 {
		return nil, errUnreadable
	}
	cipher.NewCBCDecrypter(block, key[:aes.BlockSize]).CryptBlocks(data, data)
	pad := int(data[len(data)-1])
	length := int64(binary.BigEndian.Uint32(data[16:header]))
	if pad < 1 || pad > padTo || header+length > int64(len(data)-pad) || string(data[header+length:len(data)-pad]) != c.receiver {
		return nil, errUnreadable
	}
	return data[header : header+length], nil
}
