//! Checks the signatures of a CRX3 package, as Chromium's `crx3.proto` defines them.

use crate::{Error, Result};
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use prost::Message;
use sha2::{Digest, Sha256};

pub(crate) const MAGIC: &[u8; 4] = b"Cr24";
/// The SHA-256 of the key with which the Chrome Web Store countersigns, from Chromium's
/// `crx_verifier.cc`.
const STORE_KEY: &str = "61f7f2a6bfcf74cd0bc1fe2497cc9b04254c658f79f2145392867ea8366367cf";
const MOST_PROOFS: usize = 16;

#[derive(Message)]
struct Header {
    #[prost(message, repeated, tag = "2")]
    rsa: Vec<Proof>,
    #[prost(message, repeated, tag = "3")]
    ecdsa: Vec<Proof>,
    #[prost(bytes, tag = "10000")]
    signed_data: Vec<u8>,
}

#[derive(Message)]
struct Proof {
    #[prost(bytes, tag = "1")]
    key: Vec<u8>,
    #[prost(bytes, tag = "2")]
    signature: Vec<u8>,
}

#[derive(Message)]
struct SignedData {
    #[prost(bytes, tag = "1")]
    id: Vec<u8>,
}

pub(crate) struct Verified<'c> {
    /// The developer's public key, from which the ID comes.
    pub key: Vec<u8>,
    pub is_from_store: bool,
    pub archive: &'c [u8],
}

/// The first half of a key's SHA-256, in the digits `a` to `p`.
pub(crate) fn id_of(key: &[u8]) -> String {
    Sha256::digest(key)[..16]
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(b'a' + digit))
        .collect()
}

/// Every proof must hold, and one must be by the key that the ID is made from.
pub(crate) fn verify(crx: &[u8]) -> Result<Verified<'_>> {
    let number = |at: usize| Some(u32::from_le_bytes(*crx.get(at..)?.first_chunk()?));
    match number(4).ok_or(Error::Signature)? {
        3 => {}
        other => return Err(Error::Version(other)),
    }
    let parts = number(8).and_then(|length| crx[12..].split_at_checked(length as usize));
    let (header, archive) = parts.ok_or(Error::Signature)?;
    let Header {
        rsa,
        ecdsa,
        signed_data,
    } = Header::decode(header).map_err(|_| Error::Signature)?;
    let id = SignedData::decode(&*signed_data)
        .map_err(|_| Error::Signature)?
        .id;
    let digest = Sha256::new_with_prefix(b"CRX3 SignedData\0")
        .chain_update((signed_data.len() as u32).to_le_bytes())
        .chain_update(&signed_data)
        .chain_update(archive)
        .finalize();
    let all_hold = rsa.len() + ecdsa.len() <= MOST_PROOFS
        && rsa
            .iter()
            .all(|proof| proof.holds_as_rsa(&digest).is_some())
        && ecdsa
            .iter()
            .all(|proof| proof.holds_as_ecdsa(&digest).is_some());
    let keys = || rsa.iter().chain(&ecdsa).map(|proof| &proof.key);
    let key = keys()
        .find(|key| all_hold && Sha256::digest(key)[..16] == id)
        .ok_or(Error::Signature)?;
    let is_from_store = keys().any(|key| hex::encode(Sha256::digest(key)) == STORE_KEY);
    Ok(Verified {
        key: key.clone(),
        is_from_store,
        archive,
    })
}

impl Proof {
    fn holds_as_rsa(&self, digest: &[u8]) -> Option<()> {
        let key: rsa::PublicKey =
            rsa::pkcs8::DecodePublicKey::from_public_key_der(&self.key).ok()?;
        key.verify(rsa::Pkcs1v15Sign::new::<Sha256>(), digest, &self.signature)
            .ok()
    }

    fn holds_as_ecdsa(&self, digest: &[u8]) -> Option<()> {
        let key: p256::ecdsa::VerifyingKey =
            p256::pkcs8::DecodePublicKey::from_public_key_der(&self.key).ok()?;
        key.verify_prehash(
            digest,
            &p256::ecdsa::Signature::from_der(&self.signature).ok()?,
        )
        .ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use p256::ecdsa::signature::Signer;
    use p256::pkcs8::EncodePublicKey;
    use proptest::prelude::*;

    fn signed(archive: &[u8], claimed_key: Option<&[u8]>) -> Vec<u8> {
        let signer = p256::ecdsa::SigningKey::from_slice(&[7; 32]).unwrap();
        let key = signer
            .verifying_key()
            .to_public_key_der()
            .unwrap()
            .into_vec();
        let signed_data = SignedData {
            id: Sha256::digest(claimed_key.unwrap_or(&key))[..16].into(),
        }
        .encode_to_vec();
        let message = [
            b"CRX3 SignedData\0",
            &(signed_data.len() as u32).to_le_bytes()[..],
            &signed_data,
            archive,
        ];
        let signature: p256::ecdsa::Signature = signer.sign(&message.concat());
        let ecdsa = vec![Proof {
            key,
            signature: signature.to_der().as_bytes().into(),
        }];
        let header = Header {
            rsa: Vec::new(),
            ecdsa,
            signed_data,
        }
        .encode_to_vec();
        [
            MAGIC,
            &3u32.to_le_bytes(),
            &(header.len() as u32).to_le_bytes(),
            &header[..],
            archive,
        ]
        .concat()
    }

    #[test]
    fn a_package_cannot_claim_the_id_of_another_key() {
        assert!(
            verify(&signed(b"zip", None))
                .is_ok_and(|found| found.archive == b"zip" && !found.is_from_store)
        );
        assert!(matches!(
            verify(&signed(b"zip", Some(b"other"))),
            Err(Error::Signature)
        ));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]
        #[test]
        fn no_change_or_cut_goes_unnoticed(place: prop::sample::Index, bits in 1..=255u8) {
            let mut crx = signed(b"some archive", None);
            let place = 4 + place.index(crx.len() - 4);
            prop_assert!(verify(&crx[..place]).is_err());
            crx[place] ^= bits;
            prop_assert!(verify(&crx).is_err());
        }
    }
}
