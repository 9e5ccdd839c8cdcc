"""A server's address, whose password must reach the server and nothing else."""

from urllib.parse import parse_qsl, quote, unquote

from pydantic import SecretStr

from eigenwatch.common.addresses import HIDDEN, spellings


class ServerAddress:
    def __init__(self, url: SecretStr) -> None:
        self.spellings = spellings(url.get_secret_value())
        """To try in turn, since a "%" in a password can be read in two ways."""
        start, _, query = self.spellings[0].rpartition("@")[2].partition("?")
        self.place = start.rpartition("://")[2]
        """Fit to show."""
        typed = [text.rpartition("@")[0].partition("://")[2].partition(":")[2] for text in self.spellings]
        typed += [pair.partition("=")[2] for pair in query.split("&") if "password" in pair.partition("=")[0]]
        typed += [value for key, value in parse_qsl(query) if "password" in key]
        forms = {form for text in typed for form in (text, unquote(text), quote(text, safe="")) if form}
        self._secrets = sorted(forms, key=len, reverse=True)

    def cause(self, error: BaseException) -> str:
        """The first line of a driver's error, without the password."""
        text = str(error)
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return text.partition("\n")[0]
