"""Keeps a reply's text out of the file that carries it, which a killed command leaves behind.

The command makes a key pair for one query, and only the public half is ever written down.
"""

import base64


class OneTimeKey:
    def __init__(self) -> None:
        from nacl.public import PrivateKey

        self._private = PrivateKey.generate()
        self.public = bytes(self._private.public_key).hex()

    def unseal(self, sealed: str) -> str:
        from nacl.public import SealedBox

        return SealedBox(self._private).decrypt(base64.b64decode(sealed)).decode()


def seal(public: str, text: str) -> str:
    from nacl.public import PublicKey, SealedBox

    sealed = SealedBox(PublicKey(bytes.fromhex(public))).encrypt(text.encode())
    return base64.b64encode(sealed).decode()
