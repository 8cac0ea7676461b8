package dev.snowmelt.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.snowmelt.error.InvalidInputException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.file.InvalidPathException;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.Charsets;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.lang3.StringUtils;

/** A credential. It is read only to sign in, and prints as no more than its origin. */
public sealed interface Secret {
  String reveal();

  /** Written in the transfer file. */
  record Inline(String reveal) implements Secret {
    @Override
    public String toString() {
      return "(secret)";
    }
  }

  /** In a mounted file, which is read on each use so that a rotation needs no deployment. */
  record Mounted(String key, String path) implements Secret {
    @Override
    public String reveal() {
      // Editors and shells on Windows add a byte-order mark and CRLF, and some write UTF-16.
      try (BOMInputStream file =
          BOMInputStream.builder()
              .setPath(path)
              .setByteOrderMarks(
                  ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
              .get()) {
        CharsetDecoder strict = Charsets.toCharset(file.getBOMCharsetName(), UTF_8).newDecoder();
        String text = strict.decode(ByteBuffer.wrap(file.readAllBytes())).toString();
        return StringUtils.chomp(text.replace("\r\n", "\n"));
      } catch (IOException | InvalidPathException e) {
        throw new InvalidInputException(
            "params." + key + " names no readable UTF-8 file: mount the secret at that path.");
      }
    }
  }
}
