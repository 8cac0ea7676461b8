package dev.snowmelt.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aByteOrderMarkAndCrlfAreNoPartOfASecret(String encoding) throws IOException {
    assertThat(mounted("\uFEFF één\r\ntwo \r\n".getBytes(encoding)).reveal())
        .isEqualTo(" één\ntwo ");
  }

  @Test
  void aFileThatIsNotUnicodeIsRefused() throws IOException {
    Secret secret = mounted(new byte[] {'a', (byte) 0xE9});
    assertThatThrownBy(secret::reveal).hasMessageContaining("password_file", "UTF-8");
  }

  private Secret mounted(byte[] bytes) throws IOException {
    return new Secret.Mounted(
        Param.PASSWORD_FILE.key(), Files.write(folder.resolve("secret"), bytes).toString());
  }
}
