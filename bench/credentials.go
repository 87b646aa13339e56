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

// newUserNKey returns a public key, and the login that proves it.
func newUserNKey() (string, func(info []byte) string) {
	const userPrefix = 20 << 3
	public, private, _ := ed25519.GenerateKey(nil)
	raw := append([]byte{userPrefix}, public...)
	name := base32.StdEncoding.EncodeToString(binary.LittleEndian.AppendUint16(raw, crc16(raw)))
	return name, func(info []byte) string {
		var nonce []byte
		if match := nonceField.FindSubmatch(info); match != nil {
			nonce = match[1]
		}
		return fmt.Sprintf(`"nkey":%q,"sig":%q,`, name, base64.RawURLEncoding.EncodeToString(ed25519.Sign(private, nonce)))
	}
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
