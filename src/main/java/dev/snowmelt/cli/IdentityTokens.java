package dev.snowmelt.cli;

import com.google.auth.ServiceAccountSigner;
import com.google.auth.oauth2.ExternalAccountCredentials;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.IdTokenCredentials;
import com.google.auth.oauth2.IdTokenProvider;
import com.google.auth.oauth2.ImpersonatedCredentials;
import dev.snowmelt.app.GoogleAccount;
import dev.snowmelt.error.InvalidInputException;
import java.io.IOException;
import java.util.List;

/** Gets the tokens by which Cloud Run knows who calls the function. */
final class IdentityTokens {
  private IdentityTokens() {}

  static IdTokenCredentials of(GoogleAccount.Finder credentials, String audience) {
    String fix = "Run: gcloud auth application-default login";
    try {
      GoogleCredentials found = credentials.find();
      if (found instanceof ExternalAccountCredentials) {
        fix =
            "Federated credentials must name a service account, on which they have roles/iam.workloadIdentityUser.";
      } else if (found instanceof ServiceAccountSigner) {
        fix =
            "In Cloud Build, let the service account make its own: gcloud iam service-accounts add-iam-policy-binding"
                + " ACCOUNT --member=serviceAccount:ACCOUNT --role=roles/iam.serviceAccountOpenIdTokenCreator";
      }
      IdTokenCredentials identity =
          IdTokenCredentials.newBuilder()
              .setIdTokenProvider(provider(found))
              .setTargetAudience(audience)
              .setOptions(
                  List.of(IdTokenProvider.Option.INCLUDE_EMAIL, IdTokenProvider.Option.FORMAT_FULL))
              .build();
      identity.refresh();
      return identity;
    } catch (IOException e) {
      throw new InvalidInputException(
          "Google gave no identity token. " + e.getMessage() + " " + fix);
    }
  }

  /**
   * Federated credentials have no identity token, but their service account has. The federated
   * identity asks for it as itself, since the account may not impersonate itself without a further
   * grant.
   */
  static IdTokenProvider provider(GoogleCredentials found) throws IOException {
    if (found instanceof IdTokenProvider provider) {
      return provider;
    }
    if (found instanceof ExternalAccountCredentials federated
        && federated.getServiceAccountEmail() != null
        && federated.toBuilder() instanceof ExternalAccountCredentials.Builder itself) {
      return ImpersonatedCredentials.newBuilder()
          .setSourceCredentials(itself.setServiceAccountImpersonationUrl(null).build())
          .setTargetPrincipal(federated.getServiceAccountEmail())
          .setScopes(List.of())
          .build();
    }
    throw new IOException("The credentials are of a kind that has none.");
  }
}
