package files

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// tlsConfig verifies a server against the system's authorities, or those in caFile.
func tlsConfig(host, caFile string) (*tls.Config, error) {
	// Servers require data connections to resume the TLS session of the control connection.
	config := &tls.Config{ServerName: host, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	if caFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("read ca_file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate; convert it with `openssl x509 -inform der`", caFile)
	}
	config.InsecureSkipVerify = true // VerifyConnection replaces the standard check
	config.VerifyConnection = func(state tls.ConnectionState) error { return verify(state.PeerCertificates, roots, host) }
	return config, nil
}

// verify is the standard check, with one exception. FTP servers often have a self-signed
// certificate that names no host, which is accepted if it is itself in ca_file.
func verify(chain []*x509.Certificate, roots *x509.CertPool, host string) error {
	leaf := chain[0]
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, c := range chain[1:] {
		options.Intermediates.AddCert(c)
	}
	paths, err := leaf.Verify(options)
	if err == nil && (len(paths[0]) > 1 || len(leaf.DNSNames)+len(leaf.IPAddresses) > 0) {
		err = leaf.VerifyHostname(host)
	}
	if err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
