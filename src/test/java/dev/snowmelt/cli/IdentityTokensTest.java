package dev.snowmelt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.api.client.http.LowLevelHttpRequest;
import com.google.api.client.http.LowLevelHttpResponse;
import com.google.api.client.testing.http.MockHttpTransport;
import com.google.api.client.testing.http.MockLowLevelHttpRequest;
import com.google.api.client.testing.http.MockLowLevelHttpResponse;
import com.google.auth.oauth2.IdentityPoolCredentials;
import com.google.auth.oauth2.ImpersonatedCredentials;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Federated credentials, as in GitHub Actions. A transport in memory stands in for Google. */
class IdentityTokensTest {
  private static final String ACCOUNT =
      "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/deployer@p.iam.gserviceaccount.com";
  private static final String TOKEN =
      part("{\"alg\": \"RS256\"}") + "." + part("{\"exp\": 9999999999}") + ".c2ln";

  private final List<String> requests = new ArrayList<>();
  private final MockHttpTransport google =
      new MockHttpTransport() {
        @Override
        public LowLevelHttpRequest buildRequest(String method, String url) {
          return new MockLowLevelHttpRequest(url) {
            @Override
            public LowLevelHttpResponse execute() {
              requests.add(url + " " + getFirstHeaderValue("Authorization"));
              return new MockLowLevelHttpResponse()
                  .setContent(
                      """
                      {"token": "%s", "access_token": "federated", "expires_in": 3600,
                       "token_type": "Bearer", "issued_token_type": "access_token"}"""
                          .formatted(TOKEN));
            }
          };
        }
      };

  private IdentityPoolCredentials.Builder federated() {
    return IdentityPoolCredentials.newBuilder()
        .setHttpTransportFactory(() -> google)
        .setAudience(
            "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/g")
        .setSubjectTokenType("urn:ietf:params:oauth:token-type:jwt")
        .setTokenUrl("https://sts.invalid/token")
        .setSubjectTokenSupplier(context -> "from-github");
  }

  @Test
  void theFederatedIdentityAsksForItsServiceAccountsToken() throws Exception {
    var found =
        federated().setServiceAccountImpersonationUrl(ACCOUNT + ":generateAccessToken").build();
    var provider = (ImpersonatedCredentials) IdentityTokens.provider(found);

    assertThat(
            provider.toBuilder()
                .setHttpTransportFactory(() -> google)
                .build()
                .idTokenWithAudience("https://function.invalid", List.of())
                .getTokenValue())
        .isEqualTo(TOKEN);
    assertThat(requests)
        .containsExactly(
            "https://sts.invalid/token null", ACCOUNT + ":generateIdToken Bearer federated");
  }

  @Test
  void withNoServiceAccountItSaysWhatIsMissing() {
    assertThatThrownBy(() -> IdentityTokens.of(federated()::build, "https://function.invalid"))
        .hasMessageContaining("must name a service account");
  }

  private static String part(String json) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(json.getBytes(UTF_8));
  }
}
