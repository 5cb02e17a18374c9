package backend

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"hash"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
)

// ResolveMySQL reads the Secrets and certificates that spec refers to.
func ResolveMySQL(ctx context.Context, reader client.Reader, namespace string, spec *v1alpha1.MySQL) (database.Server, error) {
	resolved, err := resolveMySQL(ctx, reader, namespace, spec.MySQLServer, spec.Charset)
	return resolved.Server, err
}

// mysqlServer is a server with a digest that is equal for those who may share a pool.
type mysqlServer struct {
	database.Server
	digest string
}

func resolveMySQL(
	ctx context.Context, reader client.Reader, namespace string, spec v1alpha1.MySQLServer, charset v1alpha1.Charset,
) (mysqlServer, error) {
	from := newCredentials(reader, namespace)
	username, password, err := from.login(ctx, spec.Username, spec.SecretRef)
	if err != nil {
		return mysqlServer{}, err
	}
	if username == "" {
		return mysqlServer{}, invalidSecret("no MySQL account is named: set username, or add the key username to the Secret %q", spec.SecretRef.Name)
	}
	config, err := from.tls(ctx, spec.TLS)
	if err != nil {
		return mysqlServer{}, err
	}
	server := database.Server{
		Address: string(spec.Address), Username: username, Password: password, TLS: config, Latin1: charset == v1alpha1.CharsetLatin1,
	}
	from.note(server.Address, strconv.FormatBool(server.Latin1))
	return mysqlServer{server, from.digest()}, nil
}

// credentials reads from one namespace, and keeps a digest of what it has read, so that a rotation shows.
// Its errors are a *Problem, unless the API server could not be asked.
type credentials struct {
	reader    client.Reader
	namespace string
	read      hash.Hash
}

func newCredentials(reader client.Reader, namespace string) *credentials {
	return &credentials{reader, namespace, sha256.New()}
}

func (c *credentials) note(values ...any) { _, _ = fmt.Fprintf(c.read, "%q", values) }

func (c *credentials) digest() string { return string(c.read.Sum(nil)) }

func (c *credentials) login(ctx context.Context, username string, ref *v1alpha1.SecretReference) (string, string, error) {
	var password string
	if ref != nil {
		secret, err := c.secret(ctx, ref.Name)
		if err != nil {
			return "", "", err
		}
		value, err := lookUp(secret, ref.PasswordKey)
		if err != nil {
			return "", "", err
		}
		// `echo password | base64` and most editors leave a line end.
		username = cmp.Or(username, strings.TrimRight(string(secret.Data["username"]), "\r\n"))
		password = strings.TrimRight(string(value), "\r\n")
	}
	c.note(username, password)
	return username, password, nil
}

func (c *credentials) tls(ctx context.Context, spec *v1alpha1.TLS) (config *tls.Config, err error) {
	if spec != nil {
		c.note("tls", spec.ServerName)
		config = &tls.Config{ServerName: spec.ServerName, MinVersion: tls.VersionTLS12}
		if spec.CARef != nil {
			config.RootCAs, err = c.roots(ctx, spec.CARef)
		}
		if err == nil && spec.ClientCertRef != nil {
			config.Certificates, err = c.clientCertificate(ctx, spec.ClientCertRef.Name)
		}
	}
	return config, err
}

func (c *credentials) roots(ctx context.Context, ref *v1alpha1.CAReference) (*x509.CertPool, error) {
	var pem []byte
	if ref.Kind == "ConfigMap" {
		var configMap corev1.ConfigMap
		if err := c.reader.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: ref.Name}, &configMap); apierrors.IsNotFound(err) {
			return nil, invalidSecret("there is no ConfigMap %q in the namespace %s", ref.Name, c.namespace)
		} else if err != nil {
			return nil, err
		}
		pem = []byte(configMap.Data[ref.Key])
	} else {
		secret, err := c.secret(ctx, ref.Name)
		if err != nil {
			return nil, err
		}
		pem = secret.Data[ref.Key]
	}
	c.note(pem)
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, invalidSecret("the %s %q has no PEM certificate under the key %q", ref.Kind, ref.Name, ref.Key)
	}
	return roots, nil
}

func (c *credentials) clientCertificate(ctx context.Context, name string) ([]tls.Certificate, error) {
	secret, err := c.secret(ctx, name)
	if err != nil {
		return nil, err
	}
	cert, key := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]
	c.note(cert, key)
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, invalidSecret("the Secret %q needs a PEM certificate in tls.crt, and its private key in tls.key", name)
	}
	return []tls.Certificate{pair}, nil
}

// secret gives one answer for a Secret that is missing and one that is unlabelled:
// the operator does not so much as list the unlabelled ones.
func (c *credentials) secret(ctx context.Context, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	err := c.reader.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name}, secret)
	if apierrors.IsNotFound(err) || err == nil && secret.Labels[v1alpha1.CredentialsLabel] != "true" {
		return nil, invalidSecret("the Secret %q is missing, or lacks its label: kubectl label secret %s -n %s %s=true",
			name, name, c.namespace, v1alpha1.CredentialsLabel)
	}
	return secret, err
}

func lookUp(secret *corev1.Secret, key string) ([]byte, error) {
	value, ok := secret.Data[key]
	if !ok {
		return nil, invalidSecret("the Secret %q has no key %q: add it, or name the right one in passwordKey", secret.Name, key)
	}
	return value, nil
}

func invalidSecret(format string, args ...any) error {
	return &Problem{Reason: v1alpha1.ReasonInvalidSecret, Message: fmt.Sprintf(format, args...)}
}

// asProblem splits an error of credentials into what the user must mend and what is worth a retry.
func asProblem(err error) (*Problem, error) {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem, nil
	}
	return nil, err
}
