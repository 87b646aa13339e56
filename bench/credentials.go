package main

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base32"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// selfSigned writes a certificate for loopback, and returns the server's tls block and a client's settings.
func selfSigned(dir string) (string, *tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", nil, err
	}
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}},
	}
	template.Subject.CommonName = "loadgen"
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	secret, secretErr := x509.MarshalPKCS8PrivateKey(key)
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	certificateFile, keyFile := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	client := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	client.RootCAs.AppendCertsFromPEM(certificatePEM)
	return fmt.Sprintf("tls { cert_file: %q, key_file: %q }\n", certificateFile, keyFile), client, errors.Join(
		certificateErr, secretErr, os.WriteFile(certificateFile, certificatePEM, 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600))
}

var nonceField = regexp.MustCompile(`"nonce":"([^"]*)"`)

// The first letters of public keys.
const (
	accountKey  = 0
	operatorKey = 14 << 3
	userKey     = 20 << 3
)

type nkey struct {
	public  string
	private ed25519.PrivateKey
}

func newNKey(kind byte) nkey {
	public, private, _ := ed25519.GenerateKey(nil)
	raw := append([]byte{kind}, public...)
	return nkey{base32.StdEncoding.EncodeToString(binary.LittleEndian.AppendUint16(raw, crc16(raw))), private}
}

func (k nkey) sign(text []byte) string {
	return base64.RawURLEncoding.EncodeToString(ed25519.Sign(k.private, text))
}

// proving is the login that sends the field and signs the server's nonce.
func (k nkey) proving(field, value string) func(info []byte) string {
	return func(info []byte) string {
		var nonce []byte
		if match := nonceField.FindSubmatch(info); match != nil {
			nonce = match[1]
		}
		return fmt.Sprintf(`%q:%q,"sig":%q,`, field, value, k.sign(nonce))
	}
}

func (k nkey) issue(subject nkey, kind, claims string) string {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	body := fmt.Sprintf(`{"jti":%q,"iat":%d,"iss":%q,"name":%q,"sub":%q,"nats":{%s"type":%[4]q,"version":2}}`,
		rand.Text(), time.Now().Unix(), k.public, kind, subject.public, claims)
	signed := encode(`{"typ":"JWT","alg":"ed25519-nkey"}`) + "." + encode(body)
	return signed + "." + k.sign([]byte(signed))
}

// newUserNKey returns a public key, and the login that proves it.
func newUserNKey() (string, func(info []byte) string) {
	user := newNKey(userKey)
	return user.public, user.proving("nkey", user.public)
}

// newOperator returns the config of a server in operator mode, and the login of a user.
func newOperator() (string, func(info []byte) string) {
	const unlimitedUser = `"subs":-1,"data":-1,"payload":-1,`
	const unlimitedAccount = `"limits":{` + unlimitedUser + `"imports":-1,"exports":-1,"wildcards":true,"conn":-1,"leaf":-1},`
	operator, system, account, user := newNKey(operatorKey), newNKey(accountKey), newNKey(accountKey), newNKey(userKey)
	config := fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload { %[2]s: %[3]q, %s: %q }\n",
		operator.issue(operator, "operator", ""), system.public, operator.issue(system, "account", unlimitedAccount),
		account.public, operator.issue(account, "account", unlimitedAccount))
	return config, user.proving("jwt", account.issue(user, "user", unlimitedUser))
}

func crc16(data []byte) (crc uint16) {
	for _, b := range data {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
	}
	return crc
}
