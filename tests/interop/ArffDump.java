import java.nio.charset.StandardCharsets;
import java.util.Base64;
import weka.core.Attribute;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

/** Prints what Weka reads from each file, exactly: text in Base64 and numbers in hexadecimal. */
public class ArffDump {
    static String encoded(String text) {
        return "s" + Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8));
    }

    public static void main(String[] paths) throws Exception {
        for (String path : paths) {
            Instances data = DataSource.read(path);
            System.out.print("file");
            for (int a = 0; a < data.numAttributes(); a++) System.out.print(" " + encoded(data.attribute(a).name()));
            for (Instance row : data) {
                System.out.print("\n" + Double.toHexString(row.weight()));
                for (int a = 0; a < data.numAttributes(); a++) {
                    Attribute attribute = data.attribute(a);
                    boolean isNumber = row.isMissing(a) || attribute.isNumeric();
                    System.out.print(" " + (isNumber ? Double.toHexString(row.value(a)) : encoded(row.stringValue(a))));
                }
            }
            System.out.println();
        }
    }
}
