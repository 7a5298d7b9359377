# The works that a report can cite. Each key has the authors' surnames and the year. Asterisks delimit italics.
Botvinick, Cohen, 1998: >-
  Botvinick, M., & Cohen, J. (1998). Rubber hands ‘feel’ touch that eyes see. *Nature*, *391*(6669), 756.
  https://doi.org/10.1038/35784
Brown, Forsythe, 1974: >-
  Brown, M. B., & Forsythe, A. B. (1974). The small sample behavior of some statistics which test the equality
  of several means. *Technometrics*, *16*(1), 129–132. https://doi.org/10.1080/00401706.1974.10489158
Brown, Heathcote, 2008: >-
  Brown, S. D., & Heathcote, A. (2008). The simplest complete model of choice response time: Linear ballistic
  accumulation. *Cognitive Psychology*, *57*(3), 153–178. https://doi.org/10.1016/j.cogpsych.2007.12.002
Canzoneri, Magosso, Serino, 2012: >-
  Canzoneri, E., Magosso, E., & Serino, A. (2012). Dynamic sounds capture the boundaries of peripersonal space
  representation in humans. *PLoS ONE*, *7*(9), Article e44306. https://doi.org/10.1371/journal.pone.0044306
Chancel, Ehrsson, 2020: >-
  Chancel, M., & Ehrsson, H. H. (2020). Which hand is mine? Discriminating body ownership perception in a
  two-alternative forced-choice task. *Attention, Perception, & Psychophysics*, *82*(8), 4058–4083.
  https://doi.org/10.3758/s13414-020-02107-x
Chancel, Ehrsson, Ma, 2022: >-
  Chancel, M., Ehrsson, H. H., & Ma, W. J. (2022). Uncertainty-based inference of a common cause for body
  ownership. *eLife*, *11*, Article e77221. https://doi.org/10.7554/eLife.77221
Cronbach, 1951: >-
  Cronbach, L. J. (1951). Coefficient alpha and the internal structure of tests. *Psychometrika*, *16*(3),
  297–334. https://doi.org/10.1007/BF02310555
Durkan, Murray, Papamakarios, 2020: >-
  Durkan, C., Murray, I., & Papamakarios, G. (2020). On contrastive learning for likelihood-free inference.
  *Proceedings of Machine Learning Research*, *119*, 2771–2781.
Feldt, 1965: >-
  Feldt, L. S. (1965). The approximate sampling distribution of Kuder-Richardson reliability coefficient
  twenty. *Psychometrika*, *30*(3), 357–370. https://doi.org/10.1007/BF02289499
Firth, 1993: >-
  Firth, D. (1993). Bias reduction of maximum likelihood estimates. *Biometrika*, *80*(1), 27–38.
  https://doi.org/10.1093/biomet/80.1.27
Greenhouse, Geisser, 1959: >-
  Greenhouse, S. W., & Geisser, S. (1959). On methods in the analysis of profile data. *Psychometrika*,
  *24*(2), 95–112. https://doi.org/10.1007/BF02289823
Hautus, 1995: >-
  Hautus, M. J. (1995). Corrections for extreme proportions and their biasing effects on estimated values of
  d′. *Behavior Research Methods, Instruments, & Computers*, *27*(1), 46–51. https://doi.org/10.3758/BF03203619
Holm, 1979: >-
  Holm, S. (1979). A simple sequentially rejective multiple test procedure. *Scandinavian Journal of
  Statistics*, *6*(2), 65–70.
Huynh, Feldt, 1976: >-
  Huynh, H., & Feldt, L. S. (1976). Estimation of the Box correction for degrees of freedom from sample data
  in randomized block and split-plot designs. *Journal of Educational Statistics*, *1*(1), 69–82.
  https://doi.org/10.3102/10769986001001069
Kalckert, Ehrsson, 2012: >-
  Kalckert, A., & Ehrsson, H. H. (2012). Moving a rubber hand that feels like your own: A dissociation of
  ownership and agency. *Frontiers in Human Neuroscience*, *6*, 40. https://doi.org/10.3389/fnhum.2012.00040
Lakens, 2017: >-
  Lakens, D. (2017). Equivalence tests: A practical primer for *t* tests, correlations, and meta-analyses.
  *Social Psychological and Personality Science*, *8*(4), 355–362. https://doi.org/10.1177/1948550617697177
Levitt, 1971: >-
  Levitt, H. (1971). Transformed up-down methods in psychoacoustics. *The Journal of the Acoustical Society of
  America*, *49*(2B), 467–477. https://doi.org/10.1121/1.1912375
McDonald, 1999: >-
  McDonald, R. P. (1999). *Test theory: A unified treatment*. Lawrence Erlbaum Associates.
Pavani, Spence, Driver, 2000: >-
  Pavani, F., Spence, C., & Driver, J. (2000). Visual capture of touch: Out-of-the-body experiences with
  rubber gloves. *Psychological Science*, *11*(5), 353–359. https://doi.org/10.1111/1467-9280.00270
Pérez-Cruz, 2008: >-
  Pérez-Cruz, F. (2008). Kullback-Leibler divergence estimation of continuous distributions. In *2008 IEEE
  International Symposium on Information Theory* (pp. 1666–1670). IEEE.
  https://doi.org/10.1109/ISIT.2008.4595271
Ratcliff, 1978: >-
  Ratcliff, R. (1978). A theory of memory retrieval. *Psychological Review*, *85*(2), 59–108.
  https://doi.org/10.1037/0033-295X.85.2.59
Rood, van Gerven, Lanillos, 2020: >-
  Rood, T., van Gerven, M., & Lanillos, P. (2020). A deep active inference model of the rubber-hand illusion.
  In T. Verbelen, P. Lanillos, C. L. Buckley, & C. De Boom (Eds.), *Active inference* (pp. 84–91). Springer.
  https://doi.org/10.1007/978-3-030-64919-7_10
Rouder, Speckman, Sun, Morey, Iverson, 2009: >-
  Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. (2009). Bayesian *t* tests for
  accepting and rejecting the null hypothesis. *Psychonomic Bulletin & Review*, *16*(2), 225–237.
  https://doi.org/10.3758/PBR.16.2.225
Samad, Chung, Shams, 2015: >-
  Samad, M., Chung, A. J., & Shams, L. (2015). Perception of body ownership is driven by Bayesian sensory
  inference. *PLOS ONE*, *10*(2), Article e0117178. https://doi.org/10.1371/journal.pone.0117178
Satterthwaite, 1946: >-
  Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance components. *Biometrics
  Bulletin*, *2*(6), 110–114. https://doi.org/10.2307/3002019
Ulrich, Schröter, Leuthold, Birngruber, 2015: >-
  Ulrich, R., Schröter, H., Leuthold, H., & Birngruber, T. (2015). Automatic and controlled stimulus
  processing in conflict tasks: Superimposed diffusion processes and delta functions. *Cognitive Psychology*,
  *78*, 148–174. https://doi.org/10.1016/j.cogpsych.2015.02.005
Watson, 2017: >-
  Watson, A. B. (2017). QUEST+: A general multidimensional Bayesian adaptive psychometric method. *Journal of
  Vision*, *17*(3), Article 10. https://doi.org/10.1167/17.3.10
Weigert, Lohmann, Butz, 2021: >-
  Weigert, P., Lohmann, J., & Butz, M. V. (2021). Modeling the anticipatory remapping of spatial body
  representations: A free energy approach. *Proceedings of the Annual Meeting of the Cognitive Science
  Society*, *43*. https://escholarship.org/uc/item/1z75r27v
Welch, 1947: >-
  Welch, B. L. (1947). The generalization of “Student’s” problem when several different population variances
  are involved. *Biometrika*, *34*(1–2), 28–35. https://doi.org/10.1093/biomet/34.1-2.28
Wichmann, Hill, 2001: >-
  Wichmann, F. A., & Hill, N. J. (2001). The psychometric function: I. Fitting, sampling, and goodness of fit.
  *Perception & Psychophysics*, *63*(8), 1293–1313. https://doi.org/10.3758/BF03194544
