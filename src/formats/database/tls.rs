//! TLS for PostgreSQL, as strict as the URL asks.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::{Server, Tls};

#[derive(Debug)]
struct Verifier {
    /// With none, any certificate will do, and TLS only hides the traffic.
    trust: Option<Arc<WebPkiServerVerifier>>,
    checks_host: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

pub(super) fn configuration(server: &Server) -> Result<ClientConfig, String> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is what the MySQL driver is built with")]
    let provider = Arc::new(crypto::ring::default_provider());
    let trust = || {
        let certificates = match &server.authority {
            Some(file) => CertificateDer::pem_file_iter(file)
                .and_then(Iterator::collect)
                .map_err(|error| format!("{}: {error}", file.display()))?,
            None => rustls_native_certs::load_native_certs().certs,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates);
        let built = WebPkiServerVerifier::builder_with_provider(roots.into(), Arc::clone(&provider)).build();
        built.map_err(|_| "there is no certificate to trust; name a file with sslrootcert".to_owned())
    };
    let verifier = Verifier {
        trust: (server.tls >= Tls::Trusted).then(trust).transpose()?,
        checks_host: server.tls == Tls::Verified,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.trust.as_ref().map(|trust| trust.verify_server_cert(certificate, intermediates, host, ocsp, now)) {
            Some(Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            ))) if !self.checks_host => Ok(ServerCertVerified::assertion()),
            Some(verdict) => verdict,
            None => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.unless_unchecked(|| crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.unless_unchecked(|| crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl Verifier {
    /// Many servers have a certificate of version 1, which cannot be parsed. Where any certificate will do, so does that.
    fn unless_unchecked(
        &self,
        verify: impl FnOnce() -> Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        match verify() {
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if self.trust.is_none() => {
                Ok(HandshakeSignatureValid::assertion())
            }
            verdict => verdict,
        }
    }
}
